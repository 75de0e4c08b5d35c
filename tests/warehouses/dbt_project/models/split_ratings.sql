{{ recsql.split_ratings(ref('reviews'), **var('options', {})) }}
