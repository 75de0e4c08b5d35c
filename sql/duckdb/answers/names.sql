{# Items by their titles, and ids that are nearly right. #}

{# A title without case, accents, punctuation and closing remarks, and with its article in front:
   "Tin Orchard, The (2021)" is "thetinorchard". #}
{% macro title_key(title) -%}
regexp_replace(
    regexp_replace(
        regexp_replace(replace(strip_accents(lower({{ title }})), '&', 'and'), '( +\([^()]*\))+ *$', ''),
        '^(.*), (the|an?|l[ae]s?|l''|los|el|il|der|die|das)(:.*)?$', '\2\1\3'
    ),
    '[\s!-"$-*,-/:-@\[-`{-~\x{a0}-\x{bb}\x{2000}-\x{206f}]', '', 'g'
)
{%- endmacro %}


{# The columns by which two titles are compared. `year` stands in for a closing "(year)". #}
{% macro title_parts(title, year="null") -%}
lower({{ title }}) as whole,
regexp_replace(whole, ' *\(\d{4}\)$', '') as undated,
regexp_extract(undated, ' \(.*\)$') as remark,
coalesce(try_cast(regexp_extract(whole, '\((\d{4})\)$', 1) as integer), try_cast({{ year }} as integer)) as title_year,
coalesce(nullif({{ recsql.title_key("undated") }}, ''), undated) as title_key
{%- endmacro %}


{# One row per item that an unknown `item_id` of `pairs` could mean: as recsql's CSV writes an id, or as
   a title. Only the closest count: the whole title, then the same year, then no year on one side, then
   the year before or after, as sites differ in that. `year` is the items' column of years, if any. #}
{% macro title_matches(pairs, known, at, year="null") %}
with asked as (
    select distinct pairs.item_id as name, {{ recsql.unguarded("pairs.item_id") }} as meant
    from {{ pairs }} as pairs
    anti join {{ at }}items as listed on pairs.item_id = listed.item_id
    anti join {{ known }} as rated on pairs.item_id = rated.item_id
),

wanted as (
    select
        name,
        {{ recsql.title_parts("meant") | indent(8) }}
    from asked
),

titled as (
    select
        item_id,
        title,
        {{ recsql.title_parts("title", "listed_year") | indent(8) }}
    from (
        select item_id, title, {{ year }} as listed_year from {{ at }}items
        where (select count(*) from asked) > 0
    )
),

matches as (
    select asked.name, listed.item_id, listed.title, 0 as closeness
    from asked
    inner join {{ at }}items as listed on asked.meant = listed.item_id
    union all
    select
        wanted.name,
        titled.item_id,
        titled.title,
        case
            when wanted.whole = titled.whole then 1
            when wanted.remark <> titled.remark and '' not in (wanted.remark, titled.remark) then null
            when wanted.title_year = titled.title_year then 2
            when wanted.title_year is null or titled.title_year is null then 4
            when abs(wanted.title_year - titled.title_year) = 1 then 6
        end + cast(wanted.undated <> titled.undated as integer) as closeness
    from wanted
    inner join titled on wanted.title_key = titled.title_key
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
