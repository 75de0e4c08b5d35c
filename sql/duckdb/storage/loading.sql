{# What a load checks and writes, once its rows are staged. #}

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


{# The `stored` items and the `listed` ones as one. A filled cell of the list replaces the stored one. #}
{% macro merged_items(stored, listed) %}
select
    item_id,
    arg_max(columns(* exclude (item_id, recsql_place)), recsql_place)
from (
    select *, (0, rowid) as recsql_place from {{ stored }}
    union all by name
    select *, (1, rowid) as recsql_place from {{ listed }}
)
group by item_id
order by min(recsql_place)
{% endmacro %}


{% macro load_summary(ratings, users, items, missing=0, duplicates=0) %}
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


{% macro all_null(columns) -%}
{% for column in columns %}{{ " and" if not loop.first }} {{ recsql.quoted(column) }} is null{% endfor %}
{%- endmacro %}


{# Empties the tables for new ratings. Of the items, those stay of which any of `item_columns` is known. #}
{% macro clear_ratings(at, item_columns) %}
{% do return([
    "delete from " ~ at ~ "ratings",
    "delete from " ~ at ~ "recsql_sides",
    "delete from " ~ at ~ "recsql_superseded",
    "delete from " ~ at ~ "items where " ~ recsql.all_null(item_columns),
]) %}
{% endmacro %}


{% macro store_sides(at, sides) %}
{% do return(["delete from " ~ at ~ "recsql_sides", "insert into " ~ at ~ "recsql_sides select * from " ~ sides]) %}
{% endmacro %}
