{# A sort key on which sums that differ only in their last digits are equal. #}
{% macro rounded(value) -%}
floor({{ value }} * 1e10 + 0.5)
{%- endmacro %}


{# Each user's best `n` items that they have not rated. One row per user and rank.

   A bias model orders the items alike for everyone, so they are ranked once, by unclipped score
   and then by id. A user needs only the first `n` places plus one for each rated item that might
   stand among them, and users x items is never built.

   wanted: (user_id). ratings: (user_id, item_id), all that `fitted.user` counts. #}
{% macro top_items(wanted, ratings, fitted, n, model="regularized", min_ratings=1) %}
{% set column = recsql.bias_columns()[model] %}
{% set kept = column or "bias" %}
with ranked as (
    select
        items.item_id,
        items.{{ kept }},
        row_number() over (
            order by {{ recsql.rounded("items." ~ column) ~ " desc, " if column }}{{ recsql.byte_order("items.item_id") }} asc
        ) as place
    from {{ fitted.item }} as items
    where items.n_ratings >= {{ min_ratings }}
),

catalogue as (
    select count(*) as n_items from ranked
),

askers as (
    select
        wanted.user_id,
        users.{{ kept }},
        coalesce(users.n_ratings, 0) + {{ n }} as horizon
    from {{ wanted }} as wanted
    left join {{ fitted.user }} as users on wanted.user_id = users.user_id
),

taken as (
    select
        rated.user_id,
        ranked.place
    from {{ ratings }} as rated
    inner join ranked on rated.item_id = ranked.item_id
    inner join askers on rated.user_id = askers.user_id
    where ranked.place <= askers.horizon
),

taken_counts as (
    select
        user_id,
        count(*) as n_taken
    from taken
    group by user_id
),

reaches as (
    select
        askers.user_id,
        askers.{{ kept }},
        least(coalesce(taken_counts.n_taken, 0) + {{ n }}, catalogue.n_items) as reach
    from askers
    left join taken_counts on askers.user_id = taken_counts.user_id
    cross join catalogue
    where catalogue.n_items > 0
),

candidates as (
    select
        reaches.user_id,
        reaches.{{ kept }},
        {{ recsql.series_place() }} as item_place
    {{ recsql.from_series("reaches", "reaches.reach") | indent }}
),

picks as (
    select
        candidates.user_id,
        candidates.{{ kept }},
        candidates.item_place,
        row_number() over (partition by candidates.user_id order by candidates.item_place) as pick
    from candidates
    where not exists (
        select 1 from taken
        where taken.user_id = candidates.user_id and taken.place = candidates.item_place
    )
)

select
    users.user_id,
    users.pick as rank,
    items.item_id,
    {{ recsql.prediction(column, fitted.clip) }} as prediction,
    {{ recsql.score(column) }} as score
from picks as users
inner join ranked as items on users.item_place = items.place
cross join {{ fitted.model }} as fit
where users.pick <= {{ n }}
{% endmacro %}
