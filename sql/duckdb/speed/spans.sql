{# DuckDB joins and groups by array index while the ids span at most 2^20 values. Where a side has
   more, `ratings.spans` cuts them up, {side: [(first, last), ...]}, and an update runs span by span. #}
{% macro numbered__update_step(name, about, update, side, ratings, others, fit, cells) %}
{% do return(recsql.step(
    name, about, recsql.update_in_spans, [ratings, others, fit],
    update=update, side=side, cells=cells, spans=ratings.get("spans", {}),
)) %}
{% endmacro %}


{% macro update_in_spans(ratings, others, fit, update, side, cells, spans) %}
{% set other = "item" if side == "user" else "user" %}
{% if other in spans and cells | length == 1 %}
    {% set ratings = "(" ~ recsql.net_of_biases(ratings, others, side, other, spans[other]) ~ ")" %}
    {% set others = "(select 0 as " ~ other ~ "_id, 0e0 as bias)" %}
{% endif %}
{% for first, last in spans.get(side, []) %}
{% set part = "(select * from " ~ ratings ~ " where " ~ side ~ "_id between " ~ first ~ " and " ~ last ~ ")" %}
{{ "union all " if not loop.first }}(
    {{ update(part, others, fit, cells) | indent }}
)
{% else %}
{{ update(ratings, others, fit, cells) }}
{% endfor %}
{% endmacro %}


{# The ratings less the other side's biases, as if they all came from one id of that side. #}
{% macro net_of_biases(ratings, biases, side, other, spans) %}
{% for first, last in spans %}
{{ "union all" if not loop.first }}
select rated.{{ side }}_id, 0 as {{ other }}_id, rated.rating - biases.bias as rating
from {{ ratings }} as rated
inner join {{ biases }} as biases on rated.{{ other }}_id = biases.{{ other }}_id
where biases.{{ other }}_id between {{ first }} and {{ last }}
{% endfor %}
{% endmacro %}
