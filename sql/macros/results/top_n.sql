{# Lists: each user's best items, less those that they have `seen`. #}

{# A sort key on which sums near 1 that differ only in their last digits are equal. #}
{% macro rounded(value) -%}
floor({{ value }} * 1e10 + 0.5)
{%- endmacro %}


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
        place,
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
        filled_runs.n_free_before + {{ recsql.series_place() }} as pick,
        filled_runs.place + {{ recsql.series_place() }} as item_place
    {{ recsql.from_series("filled_runs", "filled_runs.n_picked") | indent }}
)

select
    picks.user_id,
    picks.pick,
    ranked.item_id,
    ranked.merit
from picks
inner join {{ ranked }} as ranked on picks.item_place = ranked.place
{% endmacro %}


{% macro askers(wanted, n) %}
select
    user_id,
    {{ n }} as n_wanted
from {{ wanted }}
{% endmacro %}


{# One row per user and rank. #}
{% macro predicted_list(scored, model, clip) %}
select
    scored.user_id,
    scored.pick as rank,
    scored.item_id,
    {{ recsql.prediction(model.score, clip) }} as prediction,
    scored.{{ model.score }} as score
from {{ scored }} as scored
{% endmacro %}


{# A step with the lists of a model.
   question: the steps `wanted` (user_id), `seen` (user_id, item_id) and `eligible` (item_id; none for
   all rated items), and model, n, min_ratings and clip. #}
{% macro list_step(question, data, fitted, prefix) %}
{% set model = recsql.models()[question.model] %}
{% set merits = recsql[recsql.families()[model.family].ordering](fitted, model) %}
{% set ranked = recsql.step(
    prefix ~ "ranked", "The items that may be listed, in order.",
    recsql.ranked_items, [question.eligible or merits, merits], min_ratings=question.min_ratings,
) %}
{% set askers = recsql.step("list_askers", "Who needs how many items.", recsql.askers, [question.wanted], inline=true, n=question.n) %}
{% set picks = recsql.step(
    "list_picks", "The first items that each has not seen.", recsql.first_unseen, [askers, question.seen, ranked], inline=true,
) %}
{% do return(recsql.step(
    "lists", "Each user's best unrated items.",
    recsql.predicted_list, [recsql.scored(picks, [question.model], data, fitted, prefix)], inline=true, model=model, clip=question.clip,
)) %}
{% endmacro %}
