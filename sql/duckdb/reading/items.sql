{# One row per id of an items file, the last where it is listed twice. columns: {name: position}. #}
{% macro listed_items(grid, id, columns) %}
with listed as (
    select
        {{ recsql.id_from("c" ~ id, grid.kinds[id], true) | indent(8) }} as item_id,
        {% for name, at in columns.items() %}
        {% if at is none %}
        cast(null as varchar) as {{ recsql.quoted(name) }},
        {% elif name == "title" or grid.kinds[at] == "text" %}
        nullif({{ recsql.id_from("c" ~ at, grid.kinds[at], true) | indent(8) }}, '') as {{ recsql.quoted(name) }},
        {% else %}
        c{{ at }} as {{ recsql.quoted(name) }},
        {% endif %}
        {% endfor %}
        row_index as recsql_row
    from {{ grid.relation }}
)

select * exclude (recsql_row) from listed
where item_id <> ''
qualify row_number() over (partition by item_id order by recsql_row desc) = 1
order by recsql_row
{% endmacro %}


{# The type that holds every value of a text column as it is written: bigint, double or varchar. #}
{% macro narrowest_type(table, column) %}
{% set column = recsql.quoted(column) %}
select case
    when bool_and(regexp_full_match({{ column }}, '0|-?[1-9]\d{0,17}')) then 'bigint'
    when bool_and(regexp_full_match({{ column }}, '-?(0|[1-9]\d{0,8})(\.\d+)?')) then 'double'
    else 'varchar'
end as type_name
from {{ table }}
{% endmacro %}
