{# The best rows of each group. Sums in another order differ in their last digits, so values are
   rounded before they are compared, and ties go by the bytes of the id. #}

{# A sort key for a value near 1. #}
{% macro rounded(value) -%}
floor({{ value }} * 1e10 + 0.5)
{%- endmacro %}


{# For each `group`, the `n` ids of the largest positive `value`: (group, rank, id, value). #}
{% macro best_of(rows, group, id, value, n) %}
with ranked_rows as (
    select
        {{ group }},
        {{ id }},
        {{ value }},
        row_number() over (partition by {{ group }} order by {{ recsql.rounded(value) }} desc, {{ recsql.byte_order(id) }} asc) as rank
    from {{ rows }}
    where {{ recsql.rounded(value) }} > 0
)

select * from ranked_rows
where rank <= {{ n }}
{% endmacro %}


{% macro best_step(name, about, rows, group, id, value, n) %}
{% do return(recsql.step(name, about, recsql.best_of, [rows], by=group, heavy=true, group=group, id=id, value=value, n=n)) %}
{% endmacro %}


{# For each value of the `groups`, the `id` of the largest `value`. #}
{% macro first_of(rows, groups, id, value) %}
with ranked_rows as (
    select
        *,
        row_number() over (partition by {{ groups }} order by {{ recsql.rounded(value) }} desc, {{ recsql.byte_order(id) }} asc) as nth
    from {{ rows }}
)

select * from ranked_rows
where nth = 1
{% endmacro %}
