{# A rating's hash depends on the seed and its two ids alone. Stored results rest on the recipe, so it never changes. #}

{% macro prime() %}
{% do return(2147483647) %}
{% endmacro %}


{# Two keys from the md5 of each id. One row per user or item: (id, k1, k2). #}
{% macro id_keys(ratings, side, seed) %}
with ids as (
    select distinct {{ side }}_id as id from {{ ratings }}
),

digests as (
    select
        id,
        {{ recsql.md5_hex("'" ~ seed ~ ":" ~ side[0] ~ ":' || " ~ recsql.as_text("id")) }} as digest
    from ids
)

select
    id,
    {% for start in [1, 9] %}
    mod(
        {{ recsql.from_hex("digest", start) | indent(8) }},
        {{ recsql.prime() }}
    ) as k{{ loop.index }}{{ "," if loop.first }}
    {% endfor %}
from digests
{% endmacro %}


{# Each rating with its hash `h`. `by` user, all of a user's ratings have the same. #}
{% macro hashed_ratings(ratings, user_keys, item_keys, by="rating") %}
select
    {{ recsql.id_of("user_keys") }} as user_id,
    {{ recsql.id_of("item_keys") }} as item_id,
    rated.rating,
    rated.rated_at,
    {% if by == "given" %}
    rated.split as given_split,
    {% endif %}
    user_keys.k1 as user_key,
    item_keys.k1 as item_key,
    {% if by == "user" %}
    user_keys.k1 as h
    {% else %}
    mod(user_keys.k1 * item_keys.k1 + user_keys.k2 + item_keys.k2, {{ recsql.prime() }}) as h
    {% endif %}
from {{ ratings }} as rated
inner join {{ user_keys }} as user_keys on rated.user_id = user_keys.id
inner join {{ item_keys }} as item_keys on rated.item_id = item_keys.id
{% endmacro %}


{# What stands for an id from here on. #}
{% macro id_of(id_keys) -%}
{{ id_keys }}.id
{%- endmacro %}
