{{ recsql.predictions(ref('reviews'), **var('options', {})) }}
