{# Pairs that are rated more than once. #}

{# The rows of a stored table and then of a staged one, with their `place` in that order. #}
{% macro in_order(tables, staged=none) %}
{% for table in tables + ([staged] if staged else []) %}
{% if not loop.first %}
union all
{% endif %}
select
    user_id,
    item_id,
    rating,
    rated_at,
    {{ "bad_time" if table == staged else "false as bad_time" }},
    cast(rowid as hugeint) + cast({{ loop.index0 }} as hugeint) * 2000000000000000000 as place
from {{ table }}
{% endfor %}
{% endmacro %}


{% macro pair_hashes(rows) %}
select hash(user_id, item_id) as h from ({{ rows }})
{% endmacro %}


{% macro hash_share(hashes, number, shares) %}
select h from {{ hashes }}
where h between {{ 2 ** 64 * number // shares }} and {{ 2 ** 64 * (number + 1) // shares - 1 }}
{% endmacro %}


{% macro has_repeats(hashes) %}
select count(*) > count(distinct h) as repeats from ({{ hashes }})
{% endmacro %}


{% macro repeated_hashes(hashes) %}
select h from ({{ hashes }})
group by h
having count(*) > 1
{% endmacro %}


{# One row per repeated pair, with the rating that counts: the mean, or the latest. The latest goes
   by time where each of the pair's rows has one, and else by place.
   `undecided` marks a pair whose differing ratings hang on a time that could not be read. #}
{% macro repeated_pairs(rows, suspects, policy) %}
with suspected as (
    select * from ({{ rows }})
    where hash(user_id, item_id) in (select suspects.h from {{ suspects }} as suspects)
),

ordered as (
    select
        *,
        (
            case when bool_and(rated_at is not null) over (partition by user_id, item_id) then rated_at end,
            place
        ) as recency
    from suspected
)

select
    user_id,
    item_id,
    {{ "avg(rating)" if policy == "mean" else "arg_max(rating, recency)" }} as rating,
    {{ "max(rated_at)" if policy == "mean" else "arg_max_null(rated_at, recency)" }} as rated_at,
    count(*) as n_rows,
    bool_or(bad_time) and min(rating) < max(rating) as undecided
from ordered
group by user_id, item_id
having count(*) > 1
{% endmacro %}


{% macro without_pairs(ratings, pairs) %}
select rated.user_id, rated.item_id, rated.rating, rated.rated_at
from {{ ratings }} as rated
anti join {{ pairs }} as pairs on rated.user_id = pairs.user_id and rated.item_id = pairs.item_id
{% endmacro %}


{# The ratings, with each repeated pair once. #}
{% macro settled(ratings, repeated) %}
{{ recsql.without_pairs(ratings, repeated) }}
union all
select user_id, item_id, rating, rated_at from {{ repeated }}
{% endmacro %}


{% macro delete_pairs(ratings, pairs) %}
delete from {{ ratings }} as rated
using {{ pairs }} as pairs
where rated.user_id = pairs.user_id and rated.item_id = pairs.item_id
{% endmacro %}


{% macro insert_ratings(table, ratings) %}
insert into {{ table }} (user_id, item_id, rating, rated_at)
select user_id, item_id, rating, rated_at from {{ ratings }}
{% endmacro %}


{# The statements that make a table equal to `settled`. #}
{% macro settle(table, repeated) %}
{% do return([recsql.delete_pairs(table, repeated), recsql.insert_ratings(table, repeated)]) %}
{% endmacro %}


{% macro keep_superseded(at, repeated) %}
insert into {{ at }}recsql_superseded
select rated.user_id, rated.item_id, rated.rating, rated.rated_at
from {{ at }}ratings as rated
semi join {{ repeated }} as pairs on rated.user_id = pairs.user_id and rated.item_id = pairs.item_id
except all
select user_id, item_id, rating, rated_at from {{ repeated }}
{% endmacro %}
