{# Pairs that are rated more than once. `one_per_pair` has the rule. #}

{# The rows of a stored table and then of a staged one, with their `place` in that order.
   Rows of one `batch` came together. Each stored row is a batch of its own. #}
{% macro in_order(stored, staged) %}
{% if stored %}
select user_id, item_id, rating, rated_at, 0 as bad_time, cast(rowid as hugeint) as place, place as batch
from {{ stored }}
{% endif %}
{{ "union all" if stored and staged }}
{% if staged %}
{% set first = "cast(2e19 as hugeint)" %}
select user_id, item_id, rating, rated_at, cast(bad_time as integer) as bad_time, {{ first }} + rowid as place, {{ first }} as batch
from {{ staged }}
{% endif %}
{% endmacro %}


{# `one_per_pair` for the repeated pairs of `rows`, a query from `in_order`.
   A row that came without a time is no older than the pair's rows of earlier batches. #}
{% macro repeated_pairs(rows, policy) %}
with candidates as (
    {{ rows | indent }}
),

repeats as (
    select * replace (
        coalesce(rated_at, case when bad_time = 0 then max(rated_at) over earlier_batches end) as rated_at
    )
    from candidates
    semi join (select user_id, item_id from candidates group by all having count(*) > 1) using (user_id, item_id)
    window earlier_batches as (partition by user_id, item_id order by batch range between unbounded preceding and current row exclude group)
)

select * from (
    {{ recsql.one_per_pair("repeats", policy) | indent }}
)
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


{% macro insert_ratings(table, ratings) %}
insert into {{ table }} (user_id, item_id, rating, rated_at)
select user_id, item_id, rating, rated_at from {{ ratings }}
{% endmacro %}


{# The row ids of the stored rows that give way to another of their pair. #}
{% macro surplus_rows(table, repeated) %}
select rated.rowid
from {{ table }} as rated
inner join {{ repeated }} as pairs on rated.user_id = pairs.user_id and rated.item_id = pairs.item_id
qualify row_number() over (
    partition by rated.user_id, rated.item_id order by rated.rating = pairs.rating desc, rated.rowid desc
) > 1
{% endmacro %}


{# The statements that give `ratings` one row for each repeated pair. A stored row is updated, so the
   columns that a user has added keep their values. With `superseded`, surplus rows move to that table. #}
{% macro settle(at, repeated, superseded) %}
{% set table = at ~ "ratings" %}
{% set surplus = "from " ~ table ~ " where rowid in (" ~ recsql.surplus_rows(table, repeated) ~ ")" %}
{% set update %}
update {{ table }} as rated
set rating = pairs.rating, rated_at = pairs.rated_at
from {{ repeated }} as pairs
where rated.user_id = pairs.user_id and rated.item_id = pairs.item_id
{% endset %}
{% set moved = recsql.define_table(
    at, "recsql_superseded", "as from " ~ at ~ "recsql_superseded union all by name " ~ surplus
) if superseded else [] %}
{% do return(moved + ["delete " ~ surplus, update, recsql.insert_ratings(table, "(" ~ recsql.without_pairs(repeated, table) ~ ")")]) %}
{% endmacro %}
