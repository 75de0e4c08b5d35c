{# The report's aggregates. Each yields a few dozen rows at most, however many ratings there are. #}

{# `fit_steps`, with a step `change_N` after each iteration. #}
{% macro traced_fit_steps(ratings, prefix, fit, ranges) %}
{% set steps = [] %}
{% for step in recsql.fit_steps(ratings, prefix, fit, ranges) %}
    {% do steps.append(step) %}
    {% set n = step.name.partition(prefix ~ "summary_")[2] | int %}
    {% if n %}
        {% do steps.append(recsql.step(prefix ~ "change_" ~ n, "How far it moved.", recsql.bias_change(prefix, n))) %}
    {% endif %}
{% endfor %}
{% do return(steps) %}
{% endmacro %}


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
    when {{ side }}s.n_ratings >= {{ least }} then {{ least }}
    {% endfor %}
    else 0
end
{% endmacro %}


{% macro predicted_against_actual(ratings, fitted, range) %}
with predicted as (
    select
        {{ recsql.rating_level("pairs.rating", range) | indent(8) }} as level,
        {{ recsql.prediction("bias", fitted.clip) }} as prediction
    {{ recsql.from_fit(ratings, fitted) | indent }}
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
{% macro extremes(at, side, n) %}
with ends as (
    {% for direction in ["desc", "asc"] %}
    {{ "union " if not loop.first }}(
        select * from {{ at }}{{ side }}_biases
        order by {{ recsql.rounded("bias") }} {{ direction }}, {{ side }}_id {{ "asc" if loop.first else "desc" }}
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
order by {{ recsql.rounded("bias") }} desc, {{ side }}_id asc
{% endmacro %}


{# Every user and item of a small data set, with the rating or else the prediction. #}
{% macro filled_matrix(at, fitted) %}
with cells as (
    select users.user_id, items.item_id, items.title
    from {{ at }}user_biases as users
    cross join {{ at }}item_biases as items
),

predicted as (
    {{ recsql.predict_pairs("cells", fitted, "regularized") | indent }}
)

select
    cells.user_id,
    coalesce(cells.title, cells.item_id) as item,
    rated.rating,
    predicted.prediction
from cells
inner join predicted on cells.user_id = predicted.user_id and cells.item_id = predicted.item_id
left join {{ at }}ratings as rated on cells.user_id = rated.user_id and cells.item_id = rated.item_id
order by try_cast(cells.user_id as double), cells.user_id, try_cast(cells.item_id as double), cells.item_id
{% endmacro %}
