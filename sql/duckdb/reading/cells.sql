{# From the cells of a file or table to ratings. A source's columns are c0, c1, ..., and each has a
   `kind`: text, integer, number, decimal or time. Clean cells take the first branch of every expression. #}

{% macro text_list(texts) -%}
[{% for text in texts %}{{ recsql.text(text) }}{{ ", " if not loop.last }}{% endfor %}]
{%- endmacro %}


{% macro trimmed(text) -%}
case
    when {{ text }} between '!' and '~' and unicode(right({{ text }}, 1)) between 33 and 126 then {{ text }}
    else trim({{ text }}, ' ' || chr(9) || chr(10) || chr(13) || chr(160) || chr(8203) || chr(8239) || chr(12288) || chr(65279))
end
{%- endmacro %}


{# An id as text, or '' for none. The number 196.0 is the id 196. #}
{% macro id_from(cell, kind, padded) -%}
{% if kind == "number" -%}
case
    when {{ cell }} is null or isnan({{ cell }}) then ''
    when {{ cell }} = floor({{ cell }}) and abs({{ cell }}) < 1e18 then cast(cast({{ cell }} as bigint) as varchar)
    else cast({{ cell }} as varchar)
end
{%- elif kind == "decimal" -%}
coalesce(regexp_replace(cast({{ cell }} as varchar), '\.?0*$', ''), '')
{%- elif kind == "text" and padded -%}
coalesce({{ recsql.trimmed(cell) }}, '')
{%- else -%}
coalesce(cast({{ cell }} as varchar), '')
{%- endif %}
{%- endmacro %}


{# A number, or null. `rules.number` matches the spellings, with the number as its first group. #}
{% macro number_from(cell, kind, rules) -%}
{% if kind == "text" -%}
coalesce(
    try_cast({{ cell }} as double),
    try_cast(translate(regexp_extract(
        translate({{ recsql.trimmed(cell) | indent(8) }}, '０１２３４５６７８９．', '0123456789.'),
        {{ recsql.text(rules.number) }}, 1
    ), ',−', '.-') as double)
)
{%- elif kind == "decimal" -%}
cast(cast({{ cell }} as varchar) as double)
{%- else -%}
try_cast({{ cell }} as double)
{%- endif %}
{%- endmacro %}


{% macro is_among(text, words) -%}
lower(coalesce({{ recsql.trimmed("cast(" ~ text ~ " as varchar)") }}, '')) in ({{ recsql.text_list(words)[1:-1] }})
{%- endmacro %}


{# Whether `cell`, which reads as `number`, means "not rated". #}
{% macro is_missing(rules) -%}
(
    coalesce(isnan(number){% for code in rules.codes %} or number = {{ recsql.as_double(code) }}{% endfor %}, false)
    or {{ recsql.is_among("cell", rules.missing) | indent }}
)
{%- endmacro %}


{% macro problems() %}
{% do return(["extra cell", "other delimiter", "cut off", "nobody", "no user", "no item", "not a number", "infinite", "off the scale", "no side"]) %}
{% endmacro %}


{% macro status(name) -%}
cast('{{ name }}' as enum ('{{ (["loaded", "not rated", "left out", "blank", "heading"] + recsql.problems()) | join("', '") }}'))
{%- endmacro %}


{# The id of a row that stands for nobody, such as a bare NA, or null. `ids` are columns of the grid. #}
{% macro nobody_among(grid, ids, rules) -%}
{% if ids and (rules.nobody or rules.left_out) -%}
case
    {% for at in ids %}
    {% set id = "trim(c" ~ at ~ ")" if grid.from_text and grid.padded else recsql.id_from("c" ~ at, grid.kinds[at], false) %}
    {% if rules.left_out or grid.is_sheet %}
    when list_contains({{ recsql.text_list(rules.left_out + rules.nobody) }}, {{ id }}) then {{ id }}
    {% else %}
    when case when c{{ at }} not between '0' and ':' and strlen(c{{ at }}) < 8 then list_contains({{ recsql.text_list(rules.nobody) }}, {{ id }}) end then {{ id }}
    {% endif %}
    {% endfor %}
end
{%- else -%}
cast(null as varchar)
{%- endif %}
{%- endmacro %}


{% macro time_cells(layout) -%}
{{ "c" ~ layout.roles.time if "time" in layout.roles else "null" }} as time_cell,
{{ "c" ~ layout.roles.clock if "clock" in layout.roles else "null" }} as clock_cell
{%- endmacro %}


{# One row per row of a long source, as `classified` takes them.
   Without a column of ratings or counts, a row counts once, unless it is the header again. #}
{% macro long_cells(grid, layout, rules) %}
{% set item = layout.roles.item %}
select
    {% for side in ["user", "item"] %}
    {% set at = layout.roles.get(side) %}
    {{ recsql.id_from("c" ~ at, grid.kinds[at], grid.padded) | indent if at is not none else "'new'" }} as {{ side }}_id,
    {% endfor %}
    {{ recsql.nobody_among(grid, layout.ids, rules) | indent }} as nobody,
    {% if "rating" in layout.roles %}
    c{{ layout.roles.rating }} as cell,
    {{ recsql.number_from("c" ~ layout.roles.rating, grid.kinds[layout.roles.rating], rules) | indent }} as number,
    {% else %}
    {{ "c" ~ layout.ids | max if grid.from_text else "1" }} as cell,
    {% if grid.from_text and grid.header %}
    case when item_id <> {{ recsql.text(grid.header[item]) }} then cast(1 as double) end as number,
    {% else %}
    cast(1 as double) as number,
    {% endif %}
    {% endif %}
    {{ "cell is null" if grid.from_text else "false" }} as is_short,
    {{ recsql.time_cells(layout) | indent }},
    {{ "c" ~ layout.roles.split if "split" in layout.roles else "null" }} as side_cell,
    {{ "c0" if grid.from_text else "null" }} as first_cell,
    {{ "extra" if grid.from_text else "null" }} as extra,
    row_index
from {{ grid.relation }}
{% endmacro %}


{# One row per row of a matrix, with the `cells` of its `columns`. A `heading` is the header again, or
   a row of totals: by its name, or among `layout.summaries`.
   Without a user column each row is a user, numbered on from `last_user`. #}
{% macro matrix_rows(grid, layout, rules, columns, last_user=0, cell_type="varchar") %}
{% set user = layout.roles.get("user") %}
select
    {% if user is none %}
    cast(row_index + {{ last_user + 1 }} as varchar) as user_id,
    {% else %}
    {{ recsql.id_from("c" ~ user, grid.kinds[user], grid.padded) | indent }} as user_id,
    {% endif %}
    {{ recsql.nobody_among(grid, layout.ids, rules) | indent }} as nobody,
    {{ recsql.time_cells(layout) | indent }},
    {{ "c" ~ layout.roles.split if "split" in layout.roles else "null" }} as side_cell,
    {{ "extra" if grid.from_text else "null" }} as extra,
    coalesce(
        {% for at in layout.telltales if grid.from_text %}
        {{ "and " if not loop.first }}{{ recsql.is_among("c" ~ at, [grid.header[at].lower()]) | indent(8) }}
        {% else %}
        false
        {% endfor %}
        {% if user is not none and grid.from_text %}
        or regexp_matches(c{{ user }}, {{ recsql.text(rules.totals) }})
        {% endif %}
        {% for row in layout.summaries %}
        or row_index = {{ row }}
        {% endfor %}
        , false
    ) as heading,
    row_index,
    [
        {% for at in columns %}
        {{ "nullif(c" ~ at ~ ", '')" if grid.from_text else "cast(c" ~ at ~ " as " ~ cell_type ~ ")" }}{{ "," if not loop.last }}
        {% endfor %}
    ] as cells
from {{ grid.relation }}
{% endmacro %}


{# One row per cell of a matrix's `columns`. #}
{% macro matrix_cells(grid, layout, rules, columns, last_user=0) %}
{% set kinds = [] %}
{% for at in columns %}
    {% do kinds.append(grid.kinds[at]) %}
{% endfor %}
{% set numeric = not kinds | select("in", ["text", "time", "decimal"]) | list %}
with matrix as (
    {{ recsql.matrix_rows(grid, layout, rules, columns, last_user, "double" if numeric else "varchar") | indent }}
),

unpivoted as (
    select
        * exclude (cells),
        unnest(cells) as cell,
        unnest({{ columns }}) as column_index
    from matrix
)

select
    *,
    {{ recsql.number_from("cell", "number" if numeric else "text", rules) | indent }} as number
from unpivoted
{% endmacro %}


{# The first or last `n` filled rows of `matrix_rows`, from the edge inwards. #}
{% macro matrix_edge(rows, n, last) %}
select row_index, user_id, cells from ({{ rows }})
where not heading and trim(array_to_string(cells, '')) <> ''
{{ "order by row_index desc" if last }}
limit {{ n }}
{% endmacro %}


{# How often each column of a matrix holds each number. #}
{% macro matrix_numbers(cells) %}
select column_index, number, count(*) as n from ({{ cells }})
where not heading and isfinite(number)
group by all
{% endmacro %}


{# What each column of a matrix holds. One row per column. #}
{% macro matrix_columns(cells, rules) %}
with tallies as (
    select
        column_index,
        heading,
        cell,
        number,
        count(*) as n
    from ({{ cells }})
    group by all
),

judged as (
    select
        *,
        not heading and not {{ recsql.is_missing(rules) | indent(8) }} as filled
    from tallies
)

select
    column_index,
    coalesce(sum(n) filter (where heading), 0) as headings,
    coalesce(sum(n) filter (where not heading and cell is null), 0) as empty,
    min(abs(number)) filter (where filled) as least,
    max(abs(number)) filter (where filled) as most,
    median(abs(number)) filter (where filled) as middle,
    count(number) filter (where filled) as n_values,
    arg_max(cell, n) filter (where filled and number is null) as word
from judged
group by column_index
order by column_index
{% endmacro %}


{# The filled cells of a matrix, as `classified` takes them. #}
{% macro matrix_ratings(cells, names) %}
select
    *,
    {{ recsql.text_list(names) }}[column_index + 1] as item_id,
    null as first_cell,
    false as is_short
from ({{ cells }})
where cell is not null and not heading
{% endmacro %}


{# Each cell with its `status`: loaded, one of the reasons to pass over it, or a problem.
   `headings` are those of the item and the rating, by which the header is known again.
   `side` is train or test for a whole source, true for a column of sides, or false.
   Unless the rows are `rated`, a `cell` is the last of their ids. #}
{% macro classified(cells, rules, headings, side, rated) %}
{% if side in ["train", "test"] %}
    {% set side = recsql.text(side) %}
{% elif side %}
    {% set side = "regexp_replace(lower(trim(cast(side_cell as varchar))), 'ing$', '')" %}
{% endif %}
{% set low, high = rules.scale or (-rules.limit, rules.limit) %}
{% set usable = "number between " ~ recsql.as_double(low) ~ " and " ~ recsql.as_double(high) %}
select
    *,
    case {{ side or "null" }} when 'train' then false when 'test' then true end as is_test,
    case
        when
            {{ usable }} and user_id <> '' and item_id <> '' and extra is null and nobody is null
            {% for code in rules.codes %}
            and number <> {{ recsql.as_double(code) }}
            {% endfor %}
            {% if side %}
            and {{ side }} in ('train', 'test')
            {% endif %}
            then {{ recsql.status("loaded") }}
        when
            starts_with(first_cell, '#') and (number is null or extra is not null)
            and (item_id = '' or starts_with(first_cell, '# '))
            then {{ recsql.status("heading") }}
        when extra is not null then {{ recsql.status("extra cell") }}
        when
            (user_id = '' or item_id = '' or is_short)
            and (regexp_matches(first_cell, {{ recsql.text(rules.totals) }}) or (is_short and upper(first_cell) in ('END', 'EOF')))
            then {{ recsql.status("heading") }}
        when (user_id = '' or item_id = '') and {{ recsql.is_among("cell", [""]) | indent(8) }}
            and not (number is not null and concat(user_id, item_id) <> '' and not is_short)
            then case
                when regexp_matches(first_cell, {{ recsql.text(rules.other_delimiter) }})
                    then {{ recsql.status("other delimiter") }}
                when concat(user_id, item_id, trim(first_cell)) = '' then {{ recsql.status("blank") }}
                when is_short and regexp_matches(first_cell, {{ recsql.text(rules.lone_id) }})
                    then {{ recsql.status("cut off") }}
                else {{ recsql.status("heading") }}
            end
        when is_short then {{ recsql.status("cut off") }}
        {% if rules.left_out %}
        when list_contains({{ recsql.text_list(rules.left_out) }}, nobody) then {{ recsql.status("left out") }}
        {% endif %}
        {% if rated %}
        when {{ recsql.is_missing(rules) | indent(8) }} then {{ recsql.status("not rated") }}
        {% endif %}
        {% if headings %}
        when
            lower(item_id) = {{ recsql.text(headings.item) }}
            and {{ recsql.is_among("cell", [headings.rating]) | indent(12) if rated else "number is null" }}
            then {{ recsql.status("heading") }}
        {% endif %}
        when nobody is not null then {{ recsql.status("nobody") }}
        when user_id = '' then {{ recsql.status("no user") }}
        when item_id = '' then {{ recsql.status("no item") }}
        when number is null then {{ recsql.status("not a number") }}
        when abs(number) > {{ rules.limit }} then {{ recsql.status("infinite") }}
        when not ({{ usable }}) then {{ recsql.status("off the scale") }}
        else {{ recsql.status("no side") }}
    end as status
from ({{ cells }})
{% endmacro %}


{# The rows of the staging table. #}
{% macro staged(classified, time, rules, source) %}
with timed as (
    select
        *,
        {{ time | indent(8) if time else "cast(null as timestamp)" }} as rated_at
    from ({{ classified }})
)

select
    user_id,
    item_id,
    number as rating,
    rated_at,
    {% if time %}
    case when rated_at is not null then false else not {{ recsql.is_among("time_cell", rules.missing) | indent }} end as bad_time,
    {% else %}
    false as bad_time,
    {% endif %}
    is_test,
    status,
    cast({{ source }} as usmallint) as source
from timed
{% endmacro %}
