{# score(u, j) = sum of recency * weight(i, j), over the user's newest 100 likes i. #}

{# One row per user and recent like. recency = 20 / (20 + place), where likes of one time share a place. #}
{% macro recent_likes(hashed_likes, recency) %}
with placed as (
    select
        user_id,
        item_id,
        row_number() over (partition by user_id {{ recsql.newest_first() }}) as nth,
        rank() over (partition by user_id order by rated_at desc nulls first) - 1 as place
    from {{ hashed_likes }}
)

select
    user_id,
    item_id,
    {% if recency %}
    {{ recsql.as_double(recency) }} / ({{ recency }} + place) as recency
    {% else %}
    {{ recsql.as_double(1) }} as recency
    {% endif %}
from placed
where nth <= 100
{% endmacro %}


{# One row per user and item that is similar to any of their likes. suggestions: a row per such like. #}
{% macro personal_scores(suggestions) %}
select
    user_id,
    similar_id as item_id,
    sum(recency * weight) as score
from {{ suggestions }}
group by user_id, similar_id
{% endmacro %}


{# What each recent like adds to the score of each listed item. `because` is the one that adds most.
   liked: each recent like beside each of the user's listed items. #}
{% macro score_parts(liked, similar_items) %}
select
    liked.user_id,
    liked.listed_id as item_id,
    liked.item_id as because,
    liked.recency * similar_items.weight as part
from {{ liked }} as liked
inner join {{ similar_items }} as similar_items on liked.item_id = similar_items.item_id and liked.listed_id = similar_items.similar_id
{% endmacro %}


{# One row per user and listed item. #}
{% macro with_reasons(listed, reasons) %}
select
    listed.user_id,
    listed.item_id,
    listed.rank as pick,
    listed.score,
    reasons.because
from {{ listed }} as listed
inner join {{ reasons }} as reasons on listed.user_id = reasons.user_id and listed.item_id = reasons.item_id
{% endmacro %}
