{# What the checks on staged rows need. #}

{# The staged rows by source and status, with what the checks on codes and scale need. #}
{% macro staged_tally(staged) %}
select
    source,
    cast(status as varchar) as status,
    count(*) as n,
    count_if(bad_time) as bad_times
from {{ staged }}
group by all
order by all
{% endmacro %}


{# The lowest and highest few distinct ratings, each with its count and the greatest count of all. #}
{% macro extreme_ratings(ratings) %}
with tallies as (
    select rating, count(*) as n from {{ ratings }} group by rating
),

placed as (
    select
        *,
        count(*) over () as n_values,
        max(n) over () as most,
        row_number() over (order by rating) as place
    from tallies
)

select rating, n, n_values, most from placed
where place <= 3 or place > n_values - 3
order by rating
{% endmacro %}
