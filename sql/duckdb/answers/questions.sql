{# Who and what a prediction or recommendation is asked for. #}

{% macro listed_ids(ids, side) %}
select
    unnest(ids) as {{ side }}_id,
    generate_subscripts(ids, 1) as place
from (select cast({{ recsql.text_list(ids) }} as varchar[]) as ids)
{% endmacro %}


{# One row per filled row of a file of pairs, with what is wrong with it, if anything. #}
{% macro listed_pairs(grid, roles) %}
with listed as (
    select
        {% for side, at in roles.items() %}
        {{ recsql.id_from("c" ~ at, grid.kinds[at], grid.padded) | indent(8) }} as {{ side }}_id,
        {% endfor %}
        {{ "extra" if grid.from_text else "null" }} as extra,
        row_index as place
    from {{ grid.relation }}
)

select
    user_id,
    item_id,
    place,
    case
        when user_id = '' then 'no user'
        when item_id = '' then 'no item'
        when extra is not null then 'more cells than there are columns'
        else ''
    end as problem
from listed
where {{ "user_id <> '' or item_id <> ''" if grid.from_text else "true" }}
{% endmacro %}


{# The stored rows of all users but those of `fresh`, and then theirs. #}
{% macro with_new_users(stored, fresh, columns) %}
select {{ columns }} from {{ stored }} as kept
where kept.user_id not in (select fresh.user_id from {{ fresh }} as fresh)
union all
select {{ columns }} from {{ fresh }}
{% endmacro %}


{# The filled cells of one column of a file of items, and its `heading` if that is not empty. #}
{% macro listed_column(grid, at, heading) %}
select * from (
    select {{ recsql.id_from("c" ~ at, grid.kinds[at], true) | indent }} as item_id, false as is_heading
    from {{ grid.relation }}
    union all
    select {{ recsql.text(heading) }}, true
)
where item_id <> ''
{% endmacro %}


{# The rows of `items`, and one for each `rated` item that it lacks. #}
{% macro catalogue(at, rated) %}
select * from {{ at }}items
union all by name
select item_id from {{ rated }}
anti join {{ at }}items using (item_id)
{% endmacro %}
