{# The order that is the same for everyone, and each user's first items in it. #}

{# The items that may be listed, in the order that is the same for everyone. One row per item. #}
{% macro ranked_items(eligible, merits, min_ratings) %}
select
    eligible.item_id,
    coalesce(merits.merit, 0) as merit,
    row_number() over (order by coalesce(merits.merit, 0) desc, {{ recsql.byte_order("eligible.item_id") }} asc) as place
from {{ eligible }} as eligible
left join {{ merits }} as merits on eligible.item_id = merits.item_id
where coalesce(merits.n_ratings, 0) >= {{ min_ratings }}
{% endmacro %}


{# The first `n_wanted` ranked items that each asker has not seen. One row per user and `pick`, from 1.

   Users x items is never built. A user's seen items cut the ranking into runs of free places, and
   only the first few of those are spelled out. askers: (user_id, n_wanted). #}
{% macro first_unseen(askers, seen, ranked) %}
with horizons as (
    select
        askers.user_id,
        askers.n_wanted,
        askers.n_wanted + count(*) as horizon
    from {{ seen }} as seen
    inner join {{ askers }} as askers on seen.user_id = askers.user_id
    group by askers.user_id, askers.n_wanted
),

taken as (
    select distinct
        horizons.user_id,
        horizons.n_wanted,
        ranked.place
    from {{ seen }} as seen
    inner join {{ ranked }} as ranked on seen.item_id = ranked.item_id
    inner join horizons on seen.user_id = horizons.user_id
    where ranked.place <= horizons.horizon
    union all
    select
        user_id,
        n_wanted,
        0 as place
    from {{ askers }}
),

gaps as (
    select
        user_id,
        n_wanted,
        place,
        place + 1 - row_number() over (partition by user_id order by place) as n_free_before,
        lead(place) over (partition by user_id order by place) - place - 1 as n_free
    from taken
),

runs as (
    select
        user_id,
        n_wanted,
        place as after_place,
        n_free_before,
        least(n_wanted - n_free_before, coalesce(n_free, (select count(*) from {{ ranked }}) - place)) as n_picked
    from gaps
),

filled_runs as (
    select * from runs
    where n_picked > 0
),

picks as (
    select
        filled_runs.user_id,
        filled_runs.n_wanted,
        filled_runs.n_free_before + {{ recsql.series_place() }} as pick,
        filled_runs.after_place + {{ recsql.series_place() }} as item_place
    {{ recsql.from_series("filled_runs", "filled_runs.n_picked") | indent }}
)

select
    picks.user_id,
    picks.n_wanted,
    picks.pick,
    ranked.item_id,
    ranked.merit as list_score
from picks
inner join {{ ranked }} as ranked on picks.item_place = ranked.place
{% endmacro %}
