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


{# The distinct ratings, each with its count. Of very many, those away from the ends are merged. #}
{% macro rating_counts(ratings) %}
with tallies as (
    select rating, count(*) as n from {{ ratings }} group by rating
),

placed as (
    select
        *,
        count(*) over () as n_values,
        row_number() over (order by rating) as place
    from tallies
)

select min(rating) as rating, sum(n) as n from placed
group by case when least(place, n_values - place) < 200 then -place else place * 1000 // n_values end
order by rating
{% endmacro %}


{# The first rows that were passed over as headings, as text. #}
{% macro heading_rows(classified, most) %}
select concat_ws(
    ', ', nullif(trim(first_cell), ''), nullif(nullif(user_id, ''), trim(first_cell)), nullif(nullif(item_id, ''), trim(first_cell))
) as line
from ({{ classified }})
where status = 'heading'
limit {{ most }}
{% endmacro %}
