{{ recsql.fits(ref('reviews'), **var('options', {})) }}
