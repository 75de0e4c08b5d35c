{# The report's examples of lists. `likes` are the ratings that are likes. #}

{# All ratings of about one user in so many. #}
{% macro user_sample(ratings, one_in) %}
select * from {{ ratings }}
where hash(user_id) % {{ one_in }} = 0
{% endmacro %}


{# The users who have a like and an unrated item, in `n` even groups by their number of likes:
   the middle one of each group. #}
{% macro example_users(likes, users, n_items, n) %}
with likers as (
    select
        user_id,
        count(*) as n_likes
    from {{ likes }}
    group by user_id
),

grouped as (
    select
        likers.*,
        ntile({{ n }}) over (order by likers.n_likes, likers.user_id) as part
    from likers
    inner join {{ users }} as users on likers.user_id = users.user_id
    where users.n_ratings < {{ n_items }}
)

select
    user_id,
    n_likes
from grouped
qualify row_number() over (partition by part order by n_likes, user_id) = count(*) over (partition by part) // 2 + 1
order by part
{% endmacro %}


{# Up to `n` likes of each of the `users`: the newest, and among those of one time the highest. #}
{% macro example_likes(likes, users, labels, n) %}
with theirs as (
    select
        *,
        row_number() over (partition by user_id order by rated_at desc nulls first, rating desc, item_id asc) as nth
    from {{ likes }}
    where user_id in (select user_id from {{ users }})
)

select
    theirs.user_id,
    labels.label,
    theirs.rating,
    theirs.rated_at is not null as timed
from theirs
inner join {{ labels }} as labels on theirs.item_id = labels.item_id
where theirs.nth <= {{ n }}
order by theirs.nth
{% endmacro %}


{# The rows of `recommend`, by the page's names. #}
{% macro example_lists(lists, labels) %}
select
    lists.user_id,
    listed.label,
    reasons.label as because,
    lists.score
from {{ lists }} as lists
inner join {{ labels }} as listed on lists.item_id = listed.item_id
left join {{ labels }} as reasons on lists.because = reasons.item_id
order by lists.rank
{% endmacro %}


{% macro most_liked(item_likes, labels, n) %}
select * from ({{ recsql.labelled(item_likes, "item", labels) }})
where n_likes > 0
order by n_likes desc, item_id asc
limit {{ n }}
{% endmacro %}


{# The rows of `similar`, by the page's names. #}
{% macro example_similar(similar_items, labels) %}
select
    listed.item_id,
    labels.label,
    listed.weight
from {{ similar_items }} as listed
inner join {{ labels }} as labels on listed.similar_id = labels.item_id
order by listed.rank
{% endmacro %}
