{# Lists and similar items as users see them: with titles, and in order. #}

{# The rows of `list_step`. `wanted` gives the users an order of their own. #}
{% macro titled_lists(lists, at, wanted=none) %}
select
    best.user_id,
    best.rank,
    best.item_id,
    titles.title,
    best.prediction,
    best.score,
    best.because,
    reasons.title as because_title
from {{ lists }} as best
left join {{ at }}items as titles on best.item_id = titles.item_id
left join {{ at }}items as reasons on best.because = reasons.item_id
{% if wanted %}
inner join {{ wanted }} as wanted on best.user_id = wanted.user_id
{% endif %}
order by {{ "wanted.place" if wanted else "best.user_id" }}, best.rank
{% endmacro %}


{# The same from lists on numbered ids. #}
{% macro titled_numbered_lists(lists, user_keys, item_keys, at) %}
with named as (
    select
        item_keys.code,
        item_keys.id,
        titles.title
    from {{ item_keys }} as item_keys
    left join {{ at }}items as titles on item_keys.id = titles.item_id
)

select
    users.id as user_id,
    best.rank,
    listed.id as item_id,
    listed.title,
    best.prediction,
    best.score,
    reasons.id as because,
    reasons.title as because_title
from {{ lists }} as best
inner join {{ user_keys }} as users on best.user_id = users.code
inner join named as listed on best.item_id = listed.code
left join named as reasons on best.because = reasons.code
order by best.user_id, best.rank
{% endmacro %}


{# The `n` most similar items of each `asked` (item_id, place), or of all. `eligible` may limit them. #}
{% macro titled_similar(similar_items, at, n, asked=none, eligible=none) %}
with picked as (
    select
        stored.item_id,
        stored.similar_id,
        stored.weight,
        {{ "asked.place" if asked else "stored.item_id as place" }},
        {% if eligible %}
        row_number() over (partition by stored.item_id order by stored.rank) as rank
        {% else %}
        cast(stored.rank as bigint) as rank
        {% endif %}
    from {{ similar_items }} as stored
    {% if asked %}
    inner join {{ asked }} as asked on stored.item_id = asked.item_id
    {% endif %}
    {% if eligible %}
    semi join {{ eligible }} as eligible on stored.similar_id = eligible.item_id
    {% endif %}
)

select
    picked.item_id,
    picked.rank,
    picked.similar_id,
    titles.title,
    picked.weight
from picked
left join {{ at }}items as titles on picked.similar_id = titles.item_id
where picked.rank <= {{ n }}
order by picked.place, picked.rank
{% endmacro %}


{# The `wanted` users who have no list, or one without a reason, with how many items it has. #}
{% macro impersonal(lists, wanted) %}
select
    wanted.user_id,
    count(lists.user_id) as n_listed
from {{ wanted }} as wanted
left join {{ lists }} as lists on wanted.user_id = lists.user_id
group by wanted.user_id
having count(lists.because) = 0
order by wanted.user_id
{% endmacro %}


{# The `asked` items that have ratings and none of the `rows`, with what could be the reason. #}
{% macro without_similar(asked, rows, item_likes, similar_items) %}
select
    asked.item_id,
    liked.n_likes,
    asked.item_id in (select item_id from {{ similar_items }}) as has_similar
from {{ asked }} as asked
inner join {{ item_likes }} as liked using (item_id)
anti join {{ rows }} using (item_id)
order by asked.place
{% endmacro %}
