{# One row. A rating is a like from the mean on, or from `liked_from`. A total of purchases or plays
   is one above 0. `least_like` allows for rounding, so that every engine finds the same likes. #}
{% macro like_threshold(ratings, liked_from, implicit) %}
{% set above_zero = implicit and liked_from is none %}
{% set threshold = "avg(rating)" if liked_from is none and not implicit else recsql.as_double(liked_from or 0) %}
select
    {{ threshold }} as liked_from,
    {{ threshold }} {{ "+ 1e-300 + 1e-12" if above_zero else "- 1e-10" }} * max(abs(rating)) as least_like
from {{ ratings }}
having count(*) > 0
{% endmacro %}


{# The ratings that are likes. #}
{% macro likes(ratings, threshold) %}
select rated.*
from {{ ratings }} as rated
cross join {{ threshold }} as threshold
where rated.rating >= threshold.least_like
{% endmacro %}


{# One row per rated item. #}
{% macro item_likes(ratings, threshold) %}
select
    rated.item_id,
    count(*) as n_ratings,
    count(case when rated.rating >= threshold.least_like then 1 end) as n_likes
from {{ ratings }} as rated
cross join {{ threshold }} as threshold
group by rated.item_id
{% endmacro %}


{# The popular order, which also fills a personal list. One row per item. #}
{% macro popular_merits(item_likes) %}
select
    item_id,
    n_ratings,
    n_likes as merit
from {{ item_likes }}
{% endmacro %}
