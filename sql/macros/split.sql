{# The split into training and test rows, and into folds.
   Stored results depend on the hash recipe, so it never changes. #}

{% macro prime() %}
{% do return(2147483647) %}
{% endmacro %}


{# The least hash of a training row. #}
{% macro hash_threshold(test_size) %}
{% do return((test_size * recsql.prime()) | round(0, "ceil") | int) %}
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


{# Each rating with its hash `h`, which depends on the seed and its two ids alone.
   `id` is the column of the key relations that stands for the ids from here on. #}
{% macro hashed_ratings(ratings, user_keys, item_keys, by, id="id") %}
select
    user_keys.{{ id }} as user_id,
    item_keys.{{ id }} as item_id,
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


{% macro place_within_user() -%}
row_number() over (partition by hashed.user_id order by hashed.h, hashed.item_key)
{%- endmacro %}


{% macro share_of(count, share) -%}
floor({{ count }} * {{ recsql.as_double(share) }} + 0.5)
{%- endmacro %}


{# One row: the time and hash of the earliest rating among the latest `test_size` of them.
   Days are counted first, so that only the day of the cut is sorted. #}
{% macro time_cut(hashed, test_size) %}
with daily as (
    select
        cast(rated_at as date) as rated_on,
        count(*) as n_ratings
    from {{ hashed }}
    where rated_at is not null
    group by cast(rated_at as date)
),

quotas as (
    select
        rated_on,
        n_ratings,
        {{ recsql.share_of("sum(n_ratings) over ()", test_size) }}
        - sum(n_ratings) over (order by rated_on desc) + n_ratings as wanted
    from daily
),

day_of_cut as (
    select
        hashed.rated_at,
        hashed.h,
        quotas.wanted,
        row_number() over (partition by quotas.rated_on order by hashed.rated_at desc, hashed.h asc) as place
    from {{ hashed }} as hashed
    inner join quotas on cast(hashed.rated_at as date) = quotas.rated_on
    where quotas.wanted between 1 and quotas.n_ratings
)

select
    max(rated_at) as rated_at,
    max(h) as h
from day_of_cut
where place = wanted
{% endmacro %}


{# The rows of `hashed_ratings`, each with its `split`: the value `train` or `test`. #}
{% macro split_hashed(hashed, by, test_size, train="'train'", test="'test'") %}
{% if by == "time" %}
with time_cut as (
    {{ recsql.time_cut(hashed, test_size) | indent }}
)

{% endif %}
select
    hashed.user_id,
    hashed.item_id,
    hashed.rating,
    hashed.rated_at,
    hashed.user_key,
    hashed.item_key,
    hashed.h,
    {% if by == "given" %}
    hashed.given_split as split
    {% else %}
    case
        {% if by == "time" %}
        when hashed.rated_at > time_cut.rated_at then {{ test }}
        when hashed.rated_at = time_cut.rated_at and hashed.h <= time_cut.h then {{ test }}
        {% elif by == "within-user" %}
        {% set n_rated = "count(*) over (partition by hashed.user_id)" %}
        when
            {{ recsql.place_within_user() }} <= least(
                {{ recsql.share_of(n_rated, test_size) }},
                {{ n_rated }} - 1
            )
            then {{ test }}
        {% else %}
        when hashed.h < {{ recsql.hash_threshold(test_size) }} then {{ test }}
        {% endif %}
        else {{ train }}
    end as split
    {% endif %}
from {{ hashed }} as hashed
{% if by == "time" %}
cross join time_cut
{% endif %}
{% endmacro %}


{# The end of a WITH query that yields (user_id, item_id, rating, split). One row per rating. #}
{% macro split_query(ratings, user_keys, item_keys, split) %}
hashed_ratings as (
    {{ recsql.hashed_ratings(ratings, user_keys, item_keys, split.by) | indent }}
),

assigned as (
    {{ recsql.split_hashed("hashed_ratings", split.by, split.test_size) | indent }}
)

select
    user_id,
    item_id,
    rating,
    split
from assigned
{% endmacro %}


{# Each rating with the `fold` that holds it out, from 0, or -1 where none does.
   The training rows of a hash split cover only the top of the hash's range: `training` cuts that
   part evenly. By time there is one fold, the latest rows. #}
{% macro fold_ratings(hashed, by, test_size, folds, training=false) %}
{% set low = recsql.hash_threshold(test_size) if training and by in ["rating", "user"] else 0 %}
select
    hashed.user_id,
    hashed.item_id,
    hashed.rating,
    {% if by == "time" %}
    case when hashed.split = 'test' then 0 else -1 end as fold
    {% elif by == "within-user" %}
    case
        when count(*) over (partition by hashed.user_id) = 1 then -1
        else mod({{ recsql.place_within_user() }} + hashed.user_key, {{ folds }})
    end as fold
    {% else %}
    floor({{ recsql.as_double(folds) }} * (hashed.h - {{ low }}) / {{ recsql.prime() - low }}) as fold
    {% endif %}
{% if by == "time" %}
from (
    {{ recsql.split_hashed(hashed, by, test_size) | indent }}
) as hashed
{% else %}
from {{ hashed }} as hashed
{% endif %}
{% endmacro %}


{# One side of a split relation. One row per rating. #}
{% macro side_of(split_ratings, split) %}
select
    user_id,
    item_id,
    rating
from {{ split_ratings }}
where split = '{{ split }}'
{% endmacro %}
