{# Baskets: short runs of one user's ratings. Two items of one basket are *together*.
   Pairing within baskets, and not within users, bounds the work for each rating. #}

{# A user's ratings from the newest. One without a time counts as just given; ties go by hash. #}
{% macro newest_first() -%}
order by rated_at desc nulls first, h asc, {{ recsql.byte_order("item_id") }} asc
{%- endmacro %}


{# Each row of `hashed` with its `basket`, and that basket's `size`. A user's n rows are cut into
   ceil(n / most) even runs. `columns` are carried along. #}
{% macro baskets(hashed, most, columns=[]) %}
with ordered as (
    select
        *,
        row_number() over (partition by user_id {{ recsql.newest_first() }}) - 1 as n_newer,
        count(*) over (partition by user_id) as n_rows
    from {{ hashed }}
),

counted as (
    select
        *,
        ceil(n_rows / {{ recsql.as_double(most) }}) as n_baskets
    from ordered
),

cut as (
    select
        *,
        floor(n_newer * n_baskets / n_rows) as basket
    from counted
)

select
    user_id,
    item_id,
    {% for column in columns %}
    {{ column }},
    {% endfor %}
    h,
    {{ recsql.as_small("basket") }} as basket,
    {{ recsql.as_small("ceil((basket + 1) * n_rows / n_baskets) - ceil(basket * n_rows / n_baskets)") }} as size
from cut
{% endmacro %}


{# About `most` of each item's rows in `baskets`, by hash. counts: (item_id, `count`).
   The remainder picks them, because the training rows cover only a part of the hash's range. #}
{% macro sampled(baskets, counts, count, most) %}
select baskets.*
from {{ baskets }} as baskets
inner join {{ counts }} as counts on baskets.item_id = counts.item_id
where mod(baskets.h, counts.{{ count }}) < {{ most }} and baskets.size > 1
{% endmacro %}
