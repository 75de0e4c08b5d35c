{{ recsql.metrics(ref('reviews'), **var('options', {})) }}
