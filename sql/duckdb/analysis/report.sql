{# The report's aggregates of the data. Here and in report_*.sql, what reaches the page is a few dozen
   rows, however many ratings there are. `data` is the row of `overview`. #}

{# The middle of the bin of `value`, among `bins` equal ones. #}
{% macro binned(value, low, high, bins) -%}
{% set width = (high - low) / bins or 1 -%}
{{ recsql.as_double(low) }} + {{ recsql.as_double(width) }}
* (least(floor(({{ value }} - {{ recsql.as_double(low) }}) / {{ recsql.as_double(width) }}), {{ bins - 1 }}) + 0.5)
{%- endmacro %}


{# A rating itself on a scale of few steps, and else its bin. #}
{% macro rating_level(rating, data) -%}
{{ rating if data.n_values <= 21 else recsql.binned(rating, data.low, data.high, 20) }}
{%- endmacro %}


{% macro rating_histogram(ratings, data) %}
select
    {{ recsql.rating_level("rating", data) | indent }} as level,
    count(*) as n
from {{ ratings }}
group by level
order by level
{% endmacro %}


{# users, items: one row each, with `n_ratings`. #}
{% macro overview(ratings, users, items) %}
with rated as (
    select
        count(*) as n_ratings,
        count_if(split = 'train') as n_train,
        count_if(split = 'test') as n_test,
        count(distinct user_id) filter (where split = 'test') as n_test_users,
        min(rating) as low,
        max(rating) as high,
        count(distinct rating) as n_values
    from {{ ratings }}
),

users as (
    select count(*) as n_users, median(n_ratings) as per_user from {{ users }}
),

items as (
    select count(*) as n_items, median(n_ratings) as per_item from {{ items }}
)

select
    *,
    n_test / n_ratings as test_share,
    n_ratings / (n_users * n_items) as density
from rated
cross join users
cross join items
{% endmacro %}


{# The least count of the band that a count falls in. #}
{% macro count_band(count) %}
case
    {% for least in [100, 20, 5, 2, 1] %}
    when {{ count }} >= {{ least }} then {{ least }}
    {% endfor %}
    else 0
end
{% endmacro %}


{# How many of the `items` fall in each band of `n_ratings`. #}
{% macro band_histogram(items) %}
select
    {{ recsql.count_band("n_ratings") | indent }} as band,
    count(*) as n
from {{ items }}
group by band
order by band
{% endmacro %}


{# What the page calls each `rated` item: its title, with its id where another has the same. #}
{% macro item_labels(at, rated) %}
with titled as (
    select
        rated.item_id,
        coalesce(nullif(titles.title, ''), rated.item_id) as title
    from {{ rated }} as rated
    left join {{ at }}items as titles on rated.item_id = titles.item_id
)

select
    item_id,
    case when count(*) over (partition by title) > 1 then title || ' [' || item_id || ']' else title end as label
from titled
{% endmacro %}


{# The `rows` of one side, each with the `label` that the page shows. #}
{% macro labelled(rows, side, labels) %}
select
    listed.*,
    {{ "labels.label" if side == "item" else "listed.user_id as label" }}
from {{ rows }} as listed
{% if side == "item" %}
inner join {{ labels }} as labels on listed.item_id = labels.item_id
{% endif %}
{% endmacro %}


{# Sort keys that put 2 before 10, and u2 before u10. #}
{% macro natural_order(id) -%}
try_cast({{ id }} as double), regexp_replace({{ id }}, '[0-9]+$', ''), length({{ id }}), {{ id }}
{%- endmacro %}
