{{ recsql.biases(ref('reviews'), 'users', train=true, **var('options', {})) }}
