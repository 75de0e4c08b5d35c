{# Predictions and their errors.

   score = global_mean + user bias + item bias, where an unseen user or item has bias 0.
   prediction = the score, clipped to the rating scale.

   `fitted` names a fit's relations (see fit.sql). The expressions read them as `fit`, `users` and
   `items`, and take the bias `column` that a model uses. #}

{% macro bias_columns() %}
{% do return({"mean": none, "plain": "plain_bias", "regularized": "bias"}) %}
{% endmacro %}


{% macro bias_of(biases, column) -%}
{{ "coalesce(" ~ biases ~ "." ~ column ~ ", 0)" if column else recsql.as_double(0) }}
{%- endmacro %}


{% macro score(column) -%}
fit.global_mean
{%- if column %} + {{ recsql.bias_of("users", column) }} + {{ recsql.bias_of("items", column) }}{% endif %}
{%- endmacro %}


{% macro prediction(column, clip) -%}
{% if clip -%}
least(greatest({{ recsql.score(column) }}, fit.scale_min), fit.scale_max)
{%- else -%}
{{ recsql.score(column) }}
{%- endif %}
{%- endmacro %}


{% macro from_fit(pairs, fitted) %}
from {{ pairs }} as pairs
left join {{ fitted.user }} as users on pairs.user_id = users.user_id
left join {{ fitted.item }} as items on pairs.item_id = items.item_id
cross join {{ fitted.model }} as fit
{% endmacro %}


{# The parts of the sum. One row per row of `pairs`: (user_id, item_id). #}
{% macro predict_pairs(pairs, fitted, model) %}
{% set column = recsql.bias_columns()[model] %}
select
    pairs.user_id,
    pairs.item_id,
    {{ recsql.prediction(column, fitted.clip) }} as prediction,
    {{ recsql.score(column) }} as score,
    fit.global_mean,
    {{ recsql.bias_of("users", column) }} as user_bias,
    {{ recsql.bias_of("items", column) }} as item_bias,
    users.user_id is not null as known_user,
    items.item_id is not null as known_item
{{ recsql.from_fit(pairs, fitted) }}
{% endmacro %}


{% macro model_names() %}
{% for model in recsql.bias_columns() %}
{% if not loop.first %}
union all
{% endif %}
select '{{ model }}' as model
{% endfor %}
{% endmacro %}


{# One row per model and rating. #}
{% macro predict_ratings(split_ratings, fitted) %}
with models as (
    {{ recsql.model_names() | indent }}
)

select
    models.model,
    pairs.split,
    pairs.user_id,
    pairs.item_id,
    pairs.rating,
    case models.model
        {% for model, column in recsql.bias_columns().items() %}
        when '{{ model }}'
            then {{ recsql.prediction(column, fitted.clip) }}
        {% endfor %}
    end as prediction
{{ recsql.from_fit(split_ratings, fitted) }}
cross join models
{% endmacro %}


{# RMSE and MAE of several bias columns, side by side from one pass. One row per group.
   columns: {label: bias column}. groups: {name: expression}. Sums that share one count are
   faster than averages. #}
{% macro errors_side_by_side(ratings, fitted, columns, groups, mae=true) %}
with misses as (
    select
        {% for name, expression in groups.items() %}
        {{ expression }}{{ " as " ~ name if expression != "pairs." ~ name }},
        {% endfor %}
        {% for label, column in columns.items() %}
        {{ recsql.prediction(column, fitted.clip) }}
        - pairs.rating as miss_{{ label }}{{ "," if not loop.last }}
        {% endfor %}
    {{ recsql.from_fit(ratings, fitted) | indent }}
)

select
    {% for name in groups %}
    {{ name }},
    {% endfor %}
    {% for label in columns %}
    sqrt(sum(miss_{{ label }} * miss_{{ label }}) / count(*)) as rmse_{{ label }},
    {% if mae %}
    sum(abs(miss_{{ label }})) / count(*) as mae_{{ label }},
    {% endif %}
    {% endfor %}
    count(*) as n
from misses
group by {{ groups | join(", ") }}
{% endmacro %}


{# One row per model, split and value of the further `groups`: (model, split, ..., n, rmse, mae). #}
{% macro model_errors(split_ratings, fitted, groups={}) %}
{% set groups = dict(split="pairs.split", **groups) %}
with measured as (
    {{ recsql.errors_side_by_side(split_ratings, fitted, recsql.bias_columns(), groups) | indent }}
),

models as (
    {{ recsql.model_names() | indent }}
)

select
    models.model,
    {% for name in groups %}
    {{ recsql.as_text("measured." ~ name) }} as {{ name }},
    {% endfor %}
    measured.n,
    {% for metric in ["rmse", "mae"] %}
    case models.model
        {% for model in recsql.bias_columns() %}
        when '{{ model }}' then measured.{{ metric }}_{{ model }}
        {% endfor %}
    end as {{ metric }}{{ "," if not loop.last }}
    {% endfor %}
from measured
cross join models
{% endmacro %}


{# A group for `model_errors`: whether the fit saw a rating's user and item. #}
{% macro segment() %}
case
    when users.user_id is null and items.item_id is null then 'unseen user and item'
    when users.user_id is null then 'unseen user'
    when items.item_id is null then 'unseen item'
    else 'known'
end
{% endmacro %}
