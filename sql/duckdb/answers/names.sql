{# Items by their titles, and ids that are nearly right. #}

{# One row per item that an unknown `item_id` of `pairs` could mean: as recsql's CSV writes an id, or as
   a title in any case. A whole title goes before one without its closing "(year)". #}
{% macro title_matches(pairs, known, at) %}
with asked as (
    select distinct pairs.item_id as name
    from {{ pairs }} as pairs
    anti join {{ at }}items as listed on pairs.item_id = listed.item_id
    anti join {{ known }} as rated on pairs.item_id = rated.item_id
),

spellings as (
    select item_id, title, lower(title) as spelling, 1 as closeness from {{ at }}items
    union all
    select item_id, title, regexp_replace(lower(title), ' *\(\d{4}\)$', '') as spelling, 2 as closeness from {{ at }}items
),

matches as (
    select asked.name, listed.item_id, listed.title, 0 as closeness
    from asked
    inner join {{ at }}items as listed on {{ recsql.unguarded("asked.name") }} = listed.item_id
    union all
    select asked.name, spellings.item_id, spellings.title, spellings.closeness
    from asked
    inner join spellings on lower({{ recsql.unguarded("asked.name") }}) = spellings.spelling
)

select name, item_id, title from matches
qualify closeness = min(closeness) over (partition by name)
{% endmacro %}


{# The names of `title_matches` that mean one item. #}
{% macro sure_matches(matches) %}
select
    name,
    min(item_id) as item_id
from {{ matches }}
group by name
having count(*) = 1
{% endmacro %}


{# `pairs`, where each name that means one item has become that item's id. #}
{% macro resolve_items(pairs, known, at) %}
with matched as (
    {{ recsql.sure_matches("(" ~ recsql.title_matches(pairs, known, at) ~ ")") | indent }}
)

select pairs.* replace (coalesce(matched.item_id, pairs.item_id) as item_id)
from {{ pairs }} as pairs
left join matched on pairs.item_id = matched.name
{% endmacro %}


{# The statement that does the same to a scratch table. #}
{% macro rename_items(table, matches) %}
update {{ table }} as pairs
set item_id = matched.item_id
from ({{ recsql.sure_matches(matches) }}) as matched
where pairs.item_id = matched.name
{% endmacro %}


{# The statement that reads each unknown user of `table` as recsql's CSV writes one of the `known`. #}
{% macro resolve_users(table, known) %}
update {{ table }}
set user_id = {{ recsql.unguarded("user_id") }}
where
    starts_with(user_id, '''')
    and user_id not in (select user_id from {{ known }})
    and {{ recsql.unguarded("user_id") }} in (select user_id from {{ known }})
{% endmacro %}


{# The ids of one side of `pairs` that the fit has not seen, each with their number. #}
{% macro unknown_ids(pairs, side, biases, most) %}
select
    pairs.{{ side }}_id as id,
    count(*) over () as n_unknown
from {{ pairs }} as pairs
anti join {{ biases }} as biases on pairs.{{ side }}_id = biases.{{ side }}_id
group by pairs.{{ side }}_id
order by pairs.{{ side }}_id
limit {{ most }}
{% endmacro %}


{# The three known ids, or items' titles, that are most like `name`. #}
{% macro close_ids(name, side, known, at) %}
{% set name = "lower(" ~ recsql.text(name) ~ ")" %}
with compared as (
    select
        {{ side }}_id as id,
        {{ "title" if side == "item" else "null as title" }},
        n_ratings,
        greatest(
            {% if side == "item" %}
            jaro_winkler_similarity(lower(title), {{ name }}),
            case when length({{ name }}) > 3 and contains(lower(title), {{ name }}) then 0.95 end,
            {% endif %}
            case when ltrim({{ side }}_id, '0') = ltrim({{ name }}, '0') then 1 end,
            jaro_winkler_similarity(lower({{ side }}_id), {{ name }})
        ) as likeness
    from {{ known }}
    {% if side == "item" %}
    left join {{ at }}items using (item_id)
    {% endif %}
)

select id, title from compared
where likeness > 0.75
order by likeness desc, n_ratings desc, id asc
limit 3
{% endmacro %}
