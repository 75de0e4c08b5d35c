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
