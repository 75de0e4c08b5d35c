{# What the iterations start from. #}

{# One row: the global mean mu, the scale, and the first lambdas. lambdas: {cell: (user's, item's)}.
   The mean is kept within the ratings' range, so that equal ratings leave no rounding error. #}
{% macro starting_fit(ratings, lambdas, scale) %}
select
    {% for cell, (user, item) in lambdas.items() %}
    {{ recsql.as_double(3 if user == "auto" else user) }} as lambda_user{{ cell }},
    {{ recsql.as_double(3 if item == "auto" else item) }} as lambda_item{{ cell }},
    {% endfor %}
    {{ recsql.as_double(scale[0]) if scale else "min(rating)" }} as scale_min,
    {{ recsql.as_double(scale[1]) if scale else "max(rating)" }} as scale_max,
    least(greatest(avg(rating), min(rating)), max(rating)) as global_mean,
    count(*) as n_ratings
from {{ ratings }}
{% endmacro %}


{# One row per user or item, with its mean rating and a bias of 0. #}
{% macro starting_biases(ratings, side, cells) %}
select
    {{ side }}_id,
    {% for cell in cells %}
    {{ recsql.as_double(0) }} as bias{{ cell }},
    {% endfor %}
    sum(rating) / count(*) as mean_rating
from {{ ratings }}
group by {{ side }}_id
{% endmacro %}
