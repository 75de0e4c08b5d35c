{{ recsql.biases(ref('reviews'), 'users', **var('options', {})) }}
