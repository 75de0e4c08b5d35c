{# The search for pairs that are rated more than once, on numbered ids. #}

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
