{# Times from cells. Whatever cannot be read for certain is null. #}

{# A number counts from 1970, unless its whole column fits another `style`: the days that a
   spreadsheet counts, or digits such as 20260304 and 20260304091502. #}
{% macro time_from_number(number, style) -%}
{% if style == "days" -%}
timestamp '1899-12-30' + to_seconds(round({{ number }} * 86400))
{%- elif style == "digits" -%}
try_strptime(cast(cast({{ number }} as bigint) as varchar), ['%Y%m%d', '%Y%m%d%H%M%S'])
{%- else -%}
case
    when abs({{ number }}) < 1e19
        then make_timestamp(cast({{ recsql.epoch_seconds(number) | indent(8) }} * 1e6 as bigint))
end
{%- endif %}
{%- endmacro %}


{# Text is a date, then perhaps a time of day, then perhaps an offset from UTC.
   `order` says how 3/4/2026 is read: "%d/%m", "%m/%d", "%y/%m", or none where the column leaves it open. #}
{% macro time_from_spelling(text, order) -%}
{% set dates = ["%d/%b/%y", "%d/%b/%Y", "%d/%B/%Y", "%b/%d/%Y", "%B/%d/%Y", "%a/%d/%b/%Y", "%A/%B/%d/%Y", "%A/%d/%B/%Y"] %}
{% set dates = (["%y/%m/%d"] if order == "%y/%m" else [order ~ "/%y", order ~ "/%Y"] if order else []) + dates %}
{% set clock = "([0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.][0-9]+)?)?) ?([AP]M)?" %}
{% set offset = "(?:Z|UTC|GMT)? ?(?:([+-])([0-9]{1,2}):?([0-9]{2})?)?" %}
{% set pattern = "^(.+?)(?:(?:T|,? +(?:AT +)?)" ~ clock ~ " ?" ~ offset ~ ")?$" %}
case
    when length({{ text }}) in (10, 19) and {{ text }} like '____-__-__%' and {{ text }} not like '%M'
        then try_cast({{ text }} as timestamp)
    else list_transform(
        [regexp_extract(
            upper(trim(replace({{ text }}, chr(8239), ' '))), '{{ pattern }}',
            ['day', 'clock', 'half', 'sign', 'hours', 'minutes']
        )],
        lambda part: case
            when regexp_matches(part.day, '^\d{4}\D') then try_strptime(regexp_replace(part.day, '\D', '/', 'g'), '%Y/%m/%d')
            else try_strptime(regexp_replace(part.day, '[-., ]+', '/', 'g'), {{ recsql.text_list(dates) }})
        end
        + (case
            when part.clock = '' then time '00:00'
            when part.half = '' then try_cast(part.clock as time)
            else cast(try_strptime(part.clock || part.half, ['%I:%M%p', '%I:%M:%S%p']) as time)
        end).epoch().to_seconds()
        - to_minutes(
            coalesce(60 * try_cast(part.sign || part.hours as integer), 0)
            + coalesce(try_cast(part.sign || nullif(part.minutes, '') as integer), 0)
        )
    )[1]
end
{%- endmacro %}


{% macro time_from(kind, style, order, format) -%}
{% if format and "%z" in format -%}
timezone('UTC', try_strptime(trim(cast(time_cell as varchar)), {{ recsql.text(format) }}))
{%- elif format -%}
cast(try_strptime(trim(cast(time_cell as varchar)), {{ recsql.text(format) }}) as timestamp)
{%- elif kind == "time" -%}
time_cell
{%- elif kind == "text" -%}
coalesce(
    {{ recsql.time_from_number("try_cast(time_cell as double)", style) | indent }},
    {{ recsql.time_from_spelling("time_cell", order) | indent }}
)
{%- else -%}
{{ recsql.time_from_number("cast(time_cell as double)", style) }}
{%- endif %}
{%- endmacro %}


{# A date, with the time of day from a column of its own. #}
{% macro with_clock(date) -%}
({{ date }}) + to_seconds(epoch(case
    when coalesce(trim(cast(clock_cell as varchar)), '') = '' then time '00:00'
    when cast(clock_cell as varchar) not ilike '%m' then try_cast(trim(cast(clock_cell as varchar)) as time)
    else cast(try_strptime(
        regexp_replace(upper(cast(clock_cell as varchar)), '[^0-9:APM]', '', 'g'), ['%I:%M%p', '%I:%M:%S%p']
    ) as time)
end))
{%- endmacro %}


{# Whether any date such as 3/4/2026 must have the day first, and whether any must have the month first.
   Dates with dots have the day first wherever they are written. All may be such as 26-03-14, with the
   year at either end: then it helps to know how many values each end takes. #}
{% macro date_orders(relation, cell) %}
with parts as (
    select distinct regexp_extract({{ cell }}, '^ *(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d+)', ['one', 'mark', 'two', 'three']) as part
    from {{ relation }}
)

select
    bool_or(try_cast(part.one as integer) > 12 or part.mark = '.') as day_first,
    bool_or(try_cast(part.two as integer) > 12) as month_first,
    bool_and(
        part.mark <> '.' and length(part.one || part.two || part.three) = 6
        and length(part.three) = 2 and part.two <= '12' and part.three between '01' and '31'
    ) as year_first,
    count(distinct part.one) as n_firsts,
    count(distinct part.three) as n_lasts
from parts
where part.mark <> ''
{% endmacro %}
