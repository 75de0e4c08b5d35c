{# How far biases move between training fits. `fits` are tables of (id, bias).
   One row per id that a fit saw, the least stable first. #}

{% macro with_titles(moves, side, at, measure, unit) %}
select
    moves.id as {{ side }}_id,
    moves.* exclude (id){{ "," if side == "item" }}
    {% if side == "item" %}
    titles.title
    {% endif %}
from {{ moves }} as moves
{% if side == "item" %}
left join {{ at }}items as titles on moves.id = titles.item_id
{% endif %}
order by {{ recsql.in_units("moves." ~ measure, unit) }} desc nulls last, moves.id asc
{% endmacro %}


{# Two fits. A bias that is zero, apart from rounding error, has no percent. #}
{% macro bias_differences(fits, side, at, unit) %}
with differences as (
    select
        coalesce(one.id, two.id) as id,
        one.bias,
        two.bias as bias_repeat,
        abs(two.bias - one.bias) as absolute_difference,
        case when abs(one.bias) > {{ recsql.as_double(1e-12 * unit) }} then 100 * abs((two.bias - one.bias) / one.bias) end as percent_difference
    from {{ fits[0] }} as one
    full join {{ fits[1] }} as two on one.id = two.id
)

{{ recsql.with_titles("differences", side, at, "absolute_difference", unit) }}
{% endmacro %}


{% macro bias_spreads(fits, side, at, unit) %}
with spreads as (
    select
        id,
        count(*) as n_fits,
        avg(bias) as mean_bias,
        stddev_samp(bias) as std_bias,
        min(bias) as min_bias,
        max(bias) as max_bias
    from (
        select * from {{ fits | join("\n        union all\n        select * from ") }}
    )
    group by id
)

{{ recsql.with_titles("spreads", side, at, "std_bias", unit) }}
{% endmacro %}
