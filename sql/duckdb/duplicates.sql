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


{# The users of numbered ratings who rated an item twice, by one bitmap of the items per user. #}
{% macro repeaters_by_bitmap(ratings, n_items) %}
select user_id from {{ ratings }}
group by user_id
having count(*) > bit_count(bitstring_agg(item_id, 1, {{ n_items }}))
{% endmacro %}


{# The same by counting pairs, where the bitmaps would be nearly empty. #}
{% macro repeaters_by_count(ratings) %}
select distinct user_id from {{ ratings }}
group by user_id, item_id
having count(*) > 1
{% endmacro %}


{% macro rows_of(rows, repeaters, user_keys) %}
select * from ({{ rows }})
where user_id in (
    select user_keys.id from {{ user_keys }} as user_keys
    semi join {{ repeaters }} as repeaters on user_keys.code = repeaters.user_id
)
{% endmacro %}


{# One row per repeated pair, with the rating that counts: the mean, or the latest. The latest goes
   by time where each of the pair's rows has one, and else by place.
   `undecided` marks a pair whose differing ratings hang on a time that could not be read. #}
{% macro repeated_pairs(rows, policy) %}
with candidates as (
    {{ rows | indent }}
),

repeated as (
    select
        user_id,
        item_id,
        bool_and(rated_at is not null) as timed
    from candidates
    group by user_id, item_id
    having count(*) > 1
),

ordered as (
    select
        candidates.*,
        (case when repeated.timed then candidates.rated_at end, candidates.place) as recency
    from candidates
    inner join repeated on candidates.user_id = repeated.user_id and candidates.item_id = repeated.item_id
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
