{# What the iterations start from. #}

{# One row: the first lambdas, the scale and the global mean mu.
   The mean is kept within the ratings' range, so that equal ratings leave no rounding error. #}
{% macro starting_fit(ratings, lambda_user, lambda_item, scale) %}
select
    {{ recsql.as_double(3 if lambda_user == "auto" else lambda_user) }} as lambda_user,
    {{ recsql.as_double(3 if lambda_item == "auto" else lambda_item) }} as lambda_item,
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
