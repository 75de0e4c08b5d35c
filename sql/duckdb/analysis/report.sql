{# The report's aggregates. Each yields a few dozen rows at most, however many ratings there are. #}

{# The middle of the bin of `value`, among `bins` equal ones. #}
{% macro binned(value, low, high, bins) -%}
{% set width = (high - low) / bins or 1 -%}
{{ recsql.as_double(low) }} + {{ recsql.as_double(width) }}
* (least(floor(({{ value }} - {{ recsql.as_double(low) }}) / {{ recsql.as_double(width) }}), {{ bins - 1 }}) + 0.5)
{%- endmacro %}


{% macro rating_range(ratings) %}
select
    min(rating) as low,
    max(rating) as high,
    count(distinct rating) as n_values
from {{ ratings }}
{% endmacro %}


{# A rating itself on a scale of few steps, and else its bin. #}
{% macro rating_level(rating, range) -%}
{{ rating if range.n_values <= 21 else recsql.binned(rating, range.low, range.high, 20) }}
{%- endmacro %}


{% macro rating_histogram(ratings, range) %}
select
    {{ recsql.rating_level("rating", range) | indent }} as level,
    count(*) as n
from {{ ratings }}
group by level
order by level
{% endmacro %}


{% macro overview(at) %}
select
    *,
    n_ratings / (n_users * n_items) as density,
    (select median(users.n_ratings) from {{ at }}user_biases as users) as per_user,
    (select median(items.n_ratings) from {{ at }}item_biases as items) as per_item
from {{ at }}model
where fitted_on = 'all'
{% endmacro %}


{# A group for `model_errors`: the least count of the band that a side's training ratings fall in. #}
{% macro experience(side) %}
case
    {% for least in [100, 20, 5, 2, 1] %}
    when scored.n_{{ side }}_ratings >= {{ least }} then {{ least }}
    {% endfor %}
    else 0
end
{% endmacro %}


{% macro predicted_against_actual(scored, model, clip, range) %}
with predicted as (
    select
        {{ recsql.rating_level("scored.rating", range) | indent(8) }} as level,
        {{ recsql.prediction(recsql.models()[model].score, clip) }} as prediction
    from {{ scored }} as scored
)

select
    level,
    avg(prediction) as mean,
    stddev_pop(prediction) as spread
from predicted
group by level
order by level
{% endmacro %}


{# How many plain and regularized biases fall in each bin from -reach to reach. #}
{% macro bias_histogram(biases, reach, bins) %}
{% for column in ["plain_bias", "bias"] %}
{% if not loop.first %}
union all
{% endif %}
select
    '{{ column }}' as kind,
    {{ recsql.binned(column, -reach, reach, bins) | indent }} as level,
    count(*) as n
from {{ biases }}
group by level
{% endfor %}
{% endmacro %}


{# The `n` highest and `n` lowest biases, each with its 95% interval. #}
{% macro extremes(at, side, n, unit) %}
with ends as (
    {% for direction in ["desc", "asc"] %}
    {{ "union " if not loop.first }}(
        select * from {{ at }}{{ side }}_biases
        order by {{ recsql.in_units("bias", unit) }} {{ direction }}, {{ side }}_id {{ "asc" if loop.first else "desc" }}
        limit {{ n }}
    )
    {% endfor %}
)

select
    {{ "coalesce(title, item_id)" if side == "item" else "user_id" }} as name,
    n_ratings,
    mean_rating,
    bias,
    1.96 * std_error as margin
from ends
order by {{ recsql.in_units("bias", unit) }} desc, {{ side }}_id asc
{% endmacro %}


{# Every user and item of a small data set, with the rating if there is one. #}
{% macro matrix_pairs(at) %}
select
    users.user_id,
    items.item_id,
    coalesce(items.title, items.item_id) as item,
    rated.rating
from {{ at }}user_biases as users
cross join {{ at }}item_biases as items
left join {{ at }}ratings as rated on users.user_id = rated.user_id and items.item_id = rated.item_id
{% endmacro %}


{% macro matrix_order() -%}
order by try_cast(user_id as double), user_id, try_cast(item_id as double), item_id
{%- endmacro %}
