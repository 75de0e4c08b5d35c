{{ recsql.biases(ref('reviews'), 'items', train=true, **var('options', {})) }}
