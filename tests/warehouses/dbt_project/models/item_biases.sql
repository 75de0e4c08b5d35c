{{ recsql.biases(ref('reviews'), 'items', **var('options', {})) }}
