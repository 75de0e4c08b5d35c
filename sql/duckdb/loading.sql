{# What a load checks and writes, once its rows are staged. #}

{# The staged rows by source and status, with what the checks on codes and scale need. #}
{% macro staged_tally(staged) %}
select
    source,
    cast(status as varchar) as status,
    count(*) as n,
    count_if(bad_time) as bad_times
from {{ staged }}
group by all
order by all
{% endmacro %}


{# The lowest and highest few distinct ratings, each with its count and the greatest count of all. #}
{% macro extreme_ratings(ratings) %}
with tallies as (
    select rating, count(*) as n from {{ ratings }} group by rating
),

placed as (
    select
        *,
        count(*) over () as n_values,
        max(n) over () as most,
        row_number() over (order by rating) as place
    from tallies
)

select rating, n, n_values, most from placed
where place <= 3 or place > n_values - 3
order by rating
{% endmacro %}


{# The staged sides, with those stored already when appending. One row per pair and side. #}
{% macro given_sides(staged, stored) %}
select distinct
    user_id,
    item_id,
    case when is_test then 'test' else 'train' end as split
from {{ staged }}
{% if stored %}
union
select user_id, item_id, split from {{ stored }}
{% endif %}
{% endmacro %}


{% macro on_both_sides(sides) %}
select user_id, item_id from {{ sides }}
group by user_id, item_id
having count(*) > 1
order by user_id, item_id
limit 1
{% endmacro %}


{# Lists in `items` each rated item that is not there yet. #}
{% macro add_items(at, item_keys) %}
insert into {{ at }}items (item_id)
select item_keys.id from {{ item_keys }} as item_keys
anti join {{ at }}items as listed on item_keys.id = listed.item_id
{% endmacro %}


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


{% macro load_summary(ratings, users, items, missing, duplicates) %}
select
    count(*) as ratings,
    {{ recsql.as_integer(users) }} as users,
    {{ recsql.as_integer(items) }} as items,
    avg(rating) as mean_rating,
    {{ recsql.as_integer(missing) }} as missing,
    {{ recsql.as_integer(duplicates) }} as duplicates,
    min(rating) as lowest,
    max(rating) as highest
from {{ ratings }}
{% endmacro %}


{# Empties the tables for new ratings. Of the items, those that have a title stay. #}
{% macro clear_ratings(at) %}
{% do return([
    "delete from " ~ at ~ "ratings",
    "delete from " ~ at ~ "recsql_sides",
    "delete from " ~ at ~ "recsql_superseded",
    "delete from " ~ at ~ "items where title is null",
]) %}
{% endmacro %}


{% macro store_sides(at, sides) %}
{% do return(["delete from " ~ at ~ "recsql_sides", "insert into " ~ at ~ "recsql_sides select * from " ~ sides]) %}
{% endmacro %}
