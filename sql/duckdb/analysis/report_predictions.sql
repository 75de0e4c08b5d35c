{# The report's aggregates of the predicted ratings and of the biases.
   columns: {model: the column of its bias}. #}

{# One row per level of the actual rating. `slope` is that of all predictions against the actual ratings. #}
{% macro predicted_against_actual(scored, model, clip, data) %}
with predicted as (
    select
        scored.rating,
        {{ recsql.rating_level("scored.rating", data) | indent(8) }} as level,
        {{ recsql.prediction(recsql.models()[model].score, clip) }} as prediction
    from {{ scored }} as scored
)

select
    level,
    avg(prediction) as mean,
    stddev_pop(prediction) as spread,
    (select case when min(rating) < max(rating) then regr_slope(prediction, rating) end from predicted) as slope
from predicted
group by level
order by level
{% endmacro %}


{% macro bias_reach(biases, columns) %}
select max(greatest(abs({{ columns.values() | join("), abs(") }}))) from {{ biases }}
{% endmacro %}


{# One row, with the standard deviation of each model's biases. #}
{% macro bias_deviations(biases, columns) %}
select
    {% for model, column in columns.items() %}
    stddev_pop({{ column }}) as {{ model }}{{ "," if not loop.last }}
    {% endfor %}
from {{ biases }}
{% endmacro %}


{# How many of each model's biases fall in each bin from -reach to reach. #}
{% macro bias_histogram(biases, columns, reach, bins) %}
{% for model, column in columns.items() %}
select
    '{{ model }}' as model,
    {{ recsql.binned(column, -reach, reach, bins) | indent }} as level,
    count(*) as n
from {{ biases }}
group by level
{{ "order by model, level" if loop.last else "union all" }}
{% endfor %}
{% endmacro %}


{# The `n` highest and `n` lowest biases, each with its 95% interval. #}
{% macro extremes(biases, side, labels, n, unit) %}
with ends as (
    {% for direction in ["desc", "asc"] %}
    {{ "union " if not loop.first }}(
        select * from {{ biases }}
        order by {{ recsql.in_units("bias", unit) }} {{ direction }}, {{ side }}_id {{ "asc" if loop.first else "desc" }}
        limit {{ n }}
    )
    {% endfor %}
)

select
    *,
    1.96 * std_error as margin
from ({{ recsql.labelled("ends", side, labels) }})
order by {{ recsql.in_units("bias", unit) }} desc, {{ side }}_id asc
{% endmacro %}


{# The `n` rows of `bias_differences` that moved most. #}
{% macro least_stable(moves, side, labels, n, unit) %}
select * from ({{ recsql.labelled(moves, side, labels) }})
where absolute_difference is not null
order by {{ recsql.in_units("absolute_difference", unit) }} desc, {{ side }}_id asc
limit {{ n }}
{% endmacro %}


{# One row for each of the `known` users or items. One that the fit of the `biases` did not see has bias 0. #}
{% macro every_bias(known, biases, columns, side, labels) %}
select
    known.label,
    coalesce(fitted.n_ratings, 0) as n_ratings,
    {% for model, column in columns.items() %}
    coalesce(fitted.{{ column }}, 0) as {{ model }},
    {% endfor %}
    fitted.mean_rating
from ({{ recsql.labelled(known, side, labels) }}) as known
left join {{ biases }} as fitted on known.{{ side }}_id = fitted.{{ side }}_id
order by {{ recsql.natural_order("known." ~ side ~ "_id") }}
{% endmacro %}


{# Every user and item of a small data set, with the rating and its side if there is one. #}
{% macro matrix_pairs(at, users, labels) %}
select
    users.user_id,
    items.item_id,
    items.label,
    rated.rating,
    rated.split
from {{ users }} as users
cross join {{ labels }} as items
left join {{ at }}split_ratings as rated on users.user_id = rated.user_id and items.item_id = rated.item_id
{% endmacro %}
