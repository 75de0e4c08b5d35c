{# Epoch seconds from a count of seconds, or of milli-, micro- or nanoseconds since 1973. #}
{% macro epoch_seconds(number) -%}
{{ number }} / case
    when abs({{ number }}) < 1e11 then 1
    when abs({{ number }}) < 1e14 then 1e3
    when abs({{ number }}) < 1e17 then 1e6
    else 1e9
end
{%- endmacro %}


{# A rating's pair, for a message. #}
{% macro pair_text() -%}
coalesce({{ recsql.as_text("user_id") }}, '') || ', ' || coalesce({{ recsql.as_text("item_id") }}, '')
{%- endmacro %}


{# A warehouse table's rows, as `one_per_pair` takes them. A table has no row order, so all share one place.
   NULL and NaN mean "not rated". A rating with no user or item, an infinite one and one outside
   a given scale stop the query. #}
{% macro source_rows(source, options) %}
{% set given = options.by == "given" %}
with recsql_columns as (
    select
        original.{{ recsql.identifier(options.user) }} as user_id,
        original.{{ recsql.identifier(options.item) }} as item_id,
        {% if given %}
        lower(trim({{ recsql.as_text("original." ~ recsql.identifier(options.split_column)) }})) as split,
        {% endif %}
        {% if options.time %}
        {{ recsql.as_text("original." ~ recsql.identifier(options.time)) }} as time_text,
        {% endif %}
        {{ recsql.as_double("original." ~ recsql.identifier(options.rating)) }} as rating
    from {{ source }} as original
),

named as (
    select
        *,
        {% if options.time %}
        case
            when {{ recsql.is_numeral("time_text") }} then {{ recsql.as_double("time_text") }}
        end as time_number,
        {% endif %}
        {{ recsql.pair_text() }} as pair
    from recsql_columns
    where rating is not null and not {{ recsql.is_nan("rating") }}
)

select
    user_id,
    item_id,
    {% if given %}
    split,
    {% endif %}
    0 as place,
    0 as bad_time,
    {% if options.time %}
    coalesce(
        {{ recsql.time_from_seconds(recsql.epoch_seconds("time_number")) | indent(8) }},
        {{ recsql.time_from_text("case when time_number is null then nullif(time_text, '') end") }}
    ) as rated_at,
    {% else %}
    {{ recsql.time_from_text("null") }} as rated_at,
    {% endif %}
    case
        {% for side in ["user", "item"] %}
        when coalesce(trim({{ recsql.as_text(side ~ "_id") }}), '') = ''
            then {{ recsql.fail("a rating has no " ~ side ~ ":", "pair") }}
        {% endfor %}
        when abs(rating) > 1e100
            then {{ recsql.fail("a rating is infinite:", "pair") }}
        {% if options.scale %}
        when rating not between {{ options.scale[0] }} and {{ options.scale[1] }}
            then {{ recsql.fail("a rating is outside the scale:", "pair") }}
        {% endif %}
        {% if given %}
        when coalesce(split, '') not in ('train', 'test')
            then {{ recsql.fail("a split is neither train nor test:", "pair") }}
        {% endif %}
        {% if options.by in ["time", "latest"] %}
        when coalesce(time_text, '') = ''
            then {{ recsql.fail("a split by time needs the time of:", "pair") }}
        {% endif %}
        else rating
    end as rating
from named
{% endmacro %}


{# The rows of `one_per_pair`. A pair that cannot be settled stops the query. #}
{% macro checked_pairs(pairs, options) %}
with named_pairs as (
    select
        *,
        {{ recsql.pair_text() }} as pair
    from {{ pairs }}
)

select
    user_id,
    item_id,
    {% if options.by == "given" %}
    split,
    {% endif %}
    rated_at,
    case
        {% if options.by == "given" %}
        when on_both_sides
            then {{ recsql.fail("a pair is on both sides of the split:", "pair") }}
        {% endif %}
        {% if options.duplicates == "error" %}
        when n_rows > 1
            then {{ recsql.fail("a pair is rated twice:", "pair") }}
        {% endif %}
        when undecided
            then {{ recsql.fail("pass --duplicates mean, or give a time to each rating of:", "pair") }}
        else rating
    end as rating
from named_pairs
{% endmacro %}


{# A step with one checked rating per user and item. #}
{% macro source_step(source, prefix, options) %}
{% set rows = recsql.step(
    "recsql_rows", "The source's rows, checked.", recsql.source_rows, [recsql.given(source)], inline=true, options=options,
) %}
{% set pairs = recsql.step(
    "recsql_pairs", "Each pair once.", recsql.one_per_pair, [rows], inline=true,
    policy="last" if options.time and options.duplicates == "last" else "mean", sided=options.by == "given",
) %}
{% do return(recsql.step(prefix ~ "ratings", "One checked rating per user and item.", recsql.checked_pairs, [pairs], options=options)) %}
{% endmacro %}
