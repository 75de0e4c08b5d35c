{# Ids as dense integers, which join and group several times faster than text.
   A macro `numbered__x` takes the place of `x` wherever recsql works on numbered ids. #}

{# `id_keys`, with a `code` for each id. Codes sort as their ids do: an empty window keeps the order. #}
{% macro numbered_keys(ratings, side, seed) %}
select
    id,
    cast(k1 as bigint) as k1,
    cast(k2 as integer) as k2,
    cast(row_number() over () as integer) as code
from (
    {{ recsql.id_keys(ratings, side, seed) | indent }}
    order by id
)
{% endmacro %}


{% macro numbered__id_of(id_keys) -%}
{{ id_keys }}.code
{%- endmacro %}


{% macro numbered__byte_order(id) -%}
{{ id }}
{%- endmacro %}


{# A side of the split in one byte. #}
{% macro numbered__side(name) -%}
cast('{{ name }}' as enum ('train', 'test'))
{%- endmacro %}


{# The keys of seed 0, for ratings that are numbered already. `numbered_keys` has those of `seed`. #}
{% macro keys_by_code(numbered_keys, side, seed) %}
select
    numbered.code as id,
    numbered.code,
    {{ "hashed" if seed else "numbered" }}.k1,
    {{ "hashed" if seed else "numbered" }}.k2
from {{ numbered_keys }} as numbered
{% if seed %}
inner join (
    {{ recsql.id_keys("(select id as " ~ side ~ "_id from " ~ numbered_keys ~ ")", side, 0) | indent }}
) as hashed on numbered.id = hashed.id
{% endif %}
{% endmacro %}


{# The side of each column that holds ids. #}
{% macro id_columns() %}
{% do return({"user_id": "user", "item_id": "item", "similar_id": "item"}) %}
{% endmacro %}


{# The `columns` of a relation, with its ids turned into codes, or with `back` its codes into ids. #}
{% macro recoded(relation, user_keys, item_keys, columns, back=false) %}
{% set sides, tables = recsql.id_columns(), {"user": user_keys, "item": item_keys} %}
select
    {% for column in columns.split() %}
    {{ column ~ "_keys." ~ ("id" if back else "code") ~ " as " ~ column if column in sides else "original." ~ column }}{{ "," if not loop.last }}
    {% endfor %}
from {{ relation }} as original
{% for column in columns.split() if column in sides %}
inner join {{ tables[sides[column]] }} as {{ column }}_keys on original.{{ column }} = {{ column }}_keys.{{ "code" if back else "id" }}
{% endfor %}
{% endmacro %}


{# Each rating and its fold: of all ratings, or of the `training` rows alone. #}
{% macro compact_folds(hashed, split, folds, training, columns) %}
with eligible as (
    {% if training %}
    select * exclude (split) from (
        {{ recsql.split_hashed(hashed, split) | indent(8) }}
    )
    where split = 'train'
    {% else %}
    select * from {{ hashed }}
    {% endif %}
)

select
    {{ columns.split() | join(", ") }},
    cast(fold as tinyint) as fold
from (
    {{ recsql.fold_ratings("eligible", split.by, split.test_size, folds, training) | indent }}
)
{% endmacro %}


{# Ratings split so that one fold is the test side. #}
{% macro fold_split(folded, fold) %}
select
    * exclude (fold),
    case when fold = {{ fold }} then {{ recsql.side("test") }} else {{ recsql.side("train") }} end as split
from {{ folded }}
{% endmacro %}
