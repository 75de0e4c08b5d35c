{# With e = rating - the regularized score:

       s(i, j)         = trust * sum(e_i * e_j) / (noise * (n + 100))    over the n users who rated both
       neighbor_offset = sum(s * e_j) / (sum(s) + 0.5)                   over the kept j that the user has rated

   Chance alone gives every item neighbors. `trust` falls from 1 to 0 where the data shows no more than that. #}

{# One row per rating, with e in place of the rating. #}
{% macro residuals(scored) %}
select
    user_id,
    item_id,
    rated_at,
    rating - regularized_score as rating
from {{ scored }}
{% endmacro %}


{# One row per item. Over each two users of one pair of items, the sum of their e_i * e_j multiplied,
   which is 0 on average unless the items go together. pairs: (item_id, similar_id, and each one's e). #}
{% macro agreements(pairs) %}
with sums as (
    select
        item_id,
        sum(rating * similar_rating) as products,
        sum(rating * similar_rating * rating * similar_rating) as squares,
        count(*) as n_users
    from {{ pairs }}
    where item_id <> similar_id
    group by item_id, similar_id
)

select
    item_id,
    sum(products * products - squares) as agreement,
    sum(n_users * (n_users - 1)) as n_agreements
from sums
where n_users > 1
group by item_id
{% endmacro %}


{# One row. The mean agreement over noise^2 estimates the mean square of the items' true correlations.
   The shrinkage of 100 suits one of 1 / 100, so trust = 100 times that estimate, within 0 to 1. #}
{% macro trust(agreements, model) %}
with means as (
    select sum(agreement) / sum(n_agreements) as agreement from {{ agreements }}
)

select
    fit.noise,
    least(greatest(100 * coalesce(means.agreement / nullif(fit.noise * fit.noise, 0), 0), 0), 1) as trust
from means
cross join {{ model }} as fit
{% endmacro %}


{# One row per pair of items that were together. #}
{% macro similarities(pairs, trust) %}
with sums as (
    select
        item_id,
        similar_id,
        sum(rating * similar_rating) as products,
        count(*) as n_users
    from {{ pairs }}
    where item_id <> similar_id
    group by item_id, similar_id
)

select
    sums.item_id,
    sums.similar_id,
    fit.trust * sums.products / (fit.noise * (sums.n_users + 100)) as weight
from sums
cross join {{ trust }} as fit
where fit.trust > 0
{% endmacro %}


{# One row per asked pair whose user has rated any of the item's neighbors.
   related: each asked pair beside each neighbor. #}
{% macro neighbor_offsets(related, residuals) %}
select
    related.user_id,
    related.item_id,
    sum(related.weight * rated.rating) / (sum(related.weight) + 0.5) as neighbor_offset
from {{ related }} as related
inner join {{ residuals }} as rated on related.user_id = rated.user_id and related.similar_id = rated.item_id
group by related.user_id, related.item_id
{% endmacro %}


{# score = the regularized score + neighbor_offset. One row per row of `scored`. #}
{% macro neighbor_scores(scored, offsets) %}
select
    scored.*,
    coalesce(offsets.neighbor_offset, 0) as neighbor_offset,
    scored.regularized_score + coalesce(offsets.neighbor_offset, 0) as neighbors_score
from {{ scored }} as scored
left join {{ offsets }} as offsets on scored.user_id = offsets.user_id and scored.item_id = offsets.item_id
{% endmacro %}
