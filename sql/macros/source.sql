{# Epoch seconds from a count of seconds, or of milli-, micro- or nanoseconds since 1973. #}
{% macro epoch_seconds(number) -%}
{{ number }} / case
    when abs({{ number }}) < 1e11 then 1
    when abs({{ number }}) < 1e14 then 1e3
    when abs({{ number }}) < 1e17 then 1e6
    else 1e9
end
{%- endmacro %}


{# A warehouse table as ratings. One row per pair: (user_id, item_id, rating, rated_at[, split]).

   NULL and NaN mean "not rated". A rating with no user or item, an infinite one and one outside
   a given scale stop the query. Of a pair rated twice the latest counts; a table has no row order,
   so ratings that the time cannot tell apart are averaged. #}
{% macro source_ratings(source, options) %}
{% set given = options.by == "given" %}
{% set pair = "coalesce(" ~ recsql.as_text("user_id") ~ ", '') || ', ' || coalesce(" ~ recsql.as_text("item_id") ~ ", '')" %}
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
        {{ pair }} as pair
    from recsql_columns
    where rating is not null and not {{ recsql.is_nan("rating") }}
),

checked as (
    select
        user_id,
        item_id,
        {% if given %}
        split,
        {% endif %}
        pair,
        {% if options.time %}
        coalesce(
            {{ recsql.time_from_seconds(recsql.epoch_seconds("time_number")) | indent(12) }},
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
            {% if options.by == "time" %}
            when coalesce(time_text, '') = ''
                then {{ recsql.fail("a split by time needs the time of:", "pair") }}
            {% endif %}
            else rating
        end as rating
    from named
){{ "," if options.time and options.duplicates == "last" }}

{% if options.time and options.duplicates == "last" %}
aged as (
    select
        *,
        rank() over (partition by user_id, item_id order by rated_at desc nulls last) as age
    from checked
)

{% set mean, rows = "avg(case when age = 1 then rating end)", "aged" %}
{% else %}
{% set mean, rows = "avg(rating)", "checked" %}
{% endif %}
select
    user_id,
    item_id,
    {% if given %}
    min(split) as split,
    {% endif %}
    max(rated_at) as rated_at,
    {% if given or options.duplicates == "error" %}
    case
        {% if given %}
        when min(split) <> max(split) then {{ recsql.fail("a pair is on both sides of the split:", "min(pair)") }}
        {% endif %}
        {% if options.duplicates == "error" %}
        when count(*) > 1 then {{ recsql.fail("a pair is rated twice:", "min(pair)") }}
        {% endif %}
        else {{ mean }}
    end as rating
    {% else %}
    {{ mean }} as rating
    {% endif %}
from {{ rows }}
group by user_id, item_id
{% endmacro %}
