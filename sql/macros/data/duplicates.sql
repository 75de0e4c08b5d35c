{# What counts of a pair that has several rows. One row per pair.
   rows: (user_id, item_id, rating, rated_at, place, bad_time[, split]).

   By the policy `sum` and `mean`, all its ratings count. By `last`, the latest does: by time, and then
   by `place`. Rows that neither tells apart are averaged.
   The latest is `undecided` if a row without a time could be it and has another rating. Where no row
   has a time, the place decides, unless one was there and could not be read. #}
{% macro one_per_pair(rows, policy, sided=false) %}
{% if policy == "last" %}
with aged as (
    select
        *,
        rank() over (partition by user_id, item_id order by rated_at desc nulls last, place desc) as age
    from {{ rows }}
)

{% endif %}
select
    user_id,
    item_id,
    {% if sided %}
    min(split) as split,
    min(split) <> max(split) as on_both_sides,
    {% endif %}
    {% if policy == "last" %}
    avg(case when age = 1 then rating end) as rating,
    (count(rated_at) > 0 or max(bad_time) = 1)
    and count(rated_at) < count(*)
    and min(case when age = 1 or rated_at is null then rating end)
    < max(case when age = 1 or rated_at is null then rating end) as undecided,
    {% else %}
    {{ "sum" if policy == "sum" else "avg" }}(rating) as rating,
    false as undecided,
    {% endif %}
    max(rated_at) as rated_at,
    count(*) as n_rows
from {{ "aged" if policy == "last" else rows }}
group by user_id, item_id
{% endmacro %}
