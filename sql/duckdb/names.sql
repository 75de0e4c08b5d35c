{# Items by their titles, and ids that are nearly right. #}

{# One row per item that an `item_id` of `pairs` could mean as a title, in any case.
   A whole title goes before one without its closing "(year)". #}
{% macro title_matches(pairs, at) %}
with asked as (
    select distinct pairs.item_id as name
    from {{ pairs }} as pairs
    anti join {{ at }}items as listed on pairs.item_id = listed.item_id
    anti join {{ at }}item_biases as biases on pairs.item_id = biases.item_id
),

spellings as (
    select item_id, title, lower(title) as spelling, 1 as closeness from {{ at }}items
    union all
    select item_id, title, regexp_replace(lower(title), ' *\(\d{4}\)$', '') as spelling, 2 as closeness from {{ at }}items
)

select
    asked.name,
    spellings.item_id,
    spellings.title
from asked
inner join spellings on lower(asked.name) = spellings.spelling
qualify spellings.closeness = min(spellings.closeness) over (partition by asked.name)
{% endmacro %}


{# `pairs`, where each title that matches one item has become that item's id. #}
{% macro resolve_items(pairs, at) %}
with matched as (
    select
        name,
        min(item_id) as item_id
    from (
        {{ recsql.title_matches(pairs, at) | indent(8) }}
    )
    group by name
    having count(*) = 1
)

select pairs.* replace (coalesce(matched.item_id, pairs.item_id) as item_id)
from {{ pairs }} as pairs
left join matched on pairs.item_id = matched.name
{% endmacro %}


{# The rows of `top_items` with their titles, in order. #}
{% macro titled(top_items, at, wanted=none) %}
select
    best.user_id,
    best.rank,
    best.item_id,
    titles.title,
    best.prediction,
    best.score
from (
    {{ top_items | indent }}
) as best
left join {{ at }}items as titles on best.item_id = titles.item_id
{% if wanted %}
inner join {{ wanted }} as wanted on best.user_id = wanted.user_id
{% endif %}
order by {{ "wanted.place" if wanted else "best.user_id" }}, best.rank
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
{% macro close_ids(name, side, at) %}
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
    from {{ at }}{{ side }}_biases
)

select id, title from compared
where likeness > 0.75
order by likeness desc, n_ratings desc, id asc
limit 3
{% endmacro %}
