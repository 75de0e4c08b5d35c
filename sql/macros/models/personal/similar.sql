{# Similar items: those liked together with an item more often than is usual for them.

   Two likes of one basket are together with the weight 1 / sqrt(size of the basket).

       share(i, j) = together(i, j) / sum over k of together(i, k)
       usual(j)    = sum over i of together(i, j) / the sum over all pairs
       surplus     = share(i, j) - usual(j) #}

{# The sum over k of together(i, k), which needs no pairs. One row per item of `baskets`. #}
{% macro together_with_any(baskets) %}
select
    item_id,
    sum((size - 1) / sqrt(size)) as together
from {{ baskets }}
group by item_id
{% endmacro %}


{# One row per item. #}
{% macro usual_shares(together_with_any) %}
select
    item_id,
    together / nullif(sum(together) over (), 0) as usual
from {{ together_with_any }}
{% endmacro %}


{# One row per pair of items that were together. pairs: (item_id, similar_id, size), once per basket. #}
{% macro surpluses(pairs, totals, usual_shares) %}
with shared as (
    select
        item_id,
        similar_id,
        sum(1 / sqrt(size)) as together
    from {{ pairs }}
    where item_id <> similar_id
    group by item_id, similar_id
)

select
    shared.item_id,
    shared.similar_id,
    shared.together / totals.together - shares.usual as surplus
from shared
inner join {{ totals }} as totals on shared.item_id = totals.item_id
inner join {{ usual_shares }} as shares on shared.similar_id = shares.item_id
{% endmacro %}


{# weight = surplus / (sum of the item's kept surpluses) * likes / (likes + 5). One row per kept pair. #}
{% macro similar_weights(kept, item_likes) %}
with sums as (
    select
        item_id,
        sum(surplus) as surplus
    from {{ kept }}
    group by item_id
)

select
    kept.item_id,
    kept.rank,
    kept.similar_id,
    kept.surplus / sums.surplus * items.n_likes / (items.n_likes + 5) as weight
from {{ kept }} as kept
inner join sums on kept.item_id = sums.item_id
inner join {{ item_likes }} as items on kept.item_id = items.item_id
{% endmacro %}
