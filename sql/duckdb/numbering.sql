{# `id_keys`, with a dense integer `code` for each id. #}
{% macro numbered_keys(ratings, side, seed) %}
with hashed_ids as materialized (
    {{ recsql.id_keys(ratings, side, seed) | indent }}
)

select
    id,
    cast(k1 as bigint) as k1,
    cast(k2 as integer) as k2,
    cast(row_number() over () as integer) as code
from hashed_ids
{% endmacro %}


{# A side of the split in one byte. #}
{% macro compact_side(side) -%}
cast('{{ side }}' as enum ('train', 'test'))
{%- endmacro %}


{# One row per rating, in 17 bytes. #}
{% macro compact_split(hashed, split) %}
{% set train, test = recsql.compact_side("train"), recsql.compact_side("test") %}
select
    user_id,
    item_id,
    rating,
    {% if split.by == "given" %}
    case split when 'train' then {{ train }} when 'test' then {{ test }} end as split
    {% else %}
    split
    {% endif %}
from (
    {{ recsql.split_hashed(hashed, split.by, split.test_size, train, test) | indent }}
)
{% endmacro %}


{# Each rating and its fold: of all ratings, or of the `training` rows alone. #}
{% macro compact_folds(hashed, split, folds, training) %}
with eligible as (
    {% if training %}
    select * exclude (split) from (
        {{ recsql.split_hashed(hashed, split.by, split.test_size) | indent(8) }}
    )
    where split = 'train'
    {% else %}
    select * from {{ hashed }}
    {% endif %}
)

select
    user_id,
    item_id,
    rating,
    cast(fold as tinyint) as fold
from (
    {{ recsql.fold_ratings("eligible", split.by, split.test_size, folds, training) | indent }}
)
{% endmacro %}


{# Ratings split so that one fold is the test side. #}
{% macro fold_split(folded, fold) %}
select
    user_id,
    item_id,
    rating,
    case
        when fold = {{ fold }} then {{ recsql.compact_side("test") }}
        else {{ recsql.compact_side("train") }}
    end as split
from {{ folded }}
{% endmacro %}


{# The biases of a fit on numbered ids, by `id` again. #}
{% macro named_biases(biases, side, id_keys) %}
select
    id_keys.id,
    biases.* exclude ({{ side }}_id)
from {{ biases }} as biases
inner join {{ id_keys }} as id_keys on biases.{{ side }}_id = id_keys.code
{% endmacro %}
