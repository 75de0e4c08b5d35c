{{ recsql.recommendations(ref('reviews'), **var('options', {})) }}
