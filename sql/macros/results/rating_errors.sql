{# RMSE and MAE of several scores, side by side from one pass. One row per value of `groups`.
   scores: {label: column}. groups: {name: expression}. Sums that share one count are faster than averages. #}
{% macro errors_side_by_side(scored, scores, groups, clip, mae=true) %}
with misses as (
    select
        {% for name, expression in groups.items() %}
        {{ expression }}{{ " as " ~ name if expression != "scored." ~ name }},
        {% endfor %}
        {% for label, score in scores.items() %}
        {{ recsql.prediction(score, clip) }} - scored.rating as miss_{{ label }}{{ "," if not loop.last }}
        {% endfor %}
    from {{ scored }} as scored
)

select
    {% for name in groups %}
    {{ name }},
    {% endfor %}
    {% for label in scores %}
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
{% macro model_errors(scored, models, clip, groups={}) %}
{% set groups, scores = dict(split="scored.split", **groups), {} %}
{% for model in models %}
    {% do scores.update({model: recsql.models()[model].score}) %}
{% endfor %}
with measured as (
    {{ recsql.errors_side_by_side(scored, scores, groups, clip) | indent }}
),

models as (
    {{ recsql.model_names(models) | indent }}
)

select
    models.model,
    {% for name in groups %}
    {{ recsql.as_text("measured." ~ name) }} as {{ name }},
    {% endfor %}
    measured.n,
    {% for metric in ["rmse", "mae"] %}
    case models.model
        {% for model in models %}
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
    when scored.n_user_ratings is null and scored.n_item_ratings is null then 'unseen user and item'
    when scored.n_user_ratings is null then 'unseen user'
    when scored.n_item_ratings is null then 'unseen item'
    else 'known'
end
{% endmacro %}
