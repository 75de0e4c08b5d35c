{# Who and what a prediction or recommendation is asked for. #}

{% macro listed_users(ids) %}
select
    unnest(ids) as user_id,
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
