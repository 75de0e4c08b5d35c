{# Files as relations with the columns c0, c1, ... A `path` is a literal.
   An empty cell of text is ''. Null is for a cell that its line does not reach. #}

{% macro read_text(path, width, buffer, options) %}
read_csv(
    {{ path }},
    columns = { {% for at in range(width) %}'c{{ at }}': 'varchar'{{ ", " if not loop.last }}{% endfor %} },
    auto_detect = false, header = false, hive_partitioning = false, compression = 'none',
    nullstr = chr(65535), max_line_size = {{ buffer }}, buffer_size = {{ buffer }},
    {{ options }}
)
{% endmacro %}


{# `extra` holds what stands beyond the last column.
   Short rows are padded only where nothing is quoted: with padding, DuckDB passes silently over
   all that follows an unclosed quote. #}
{% macro read_delimited(path, dialect, skip, width, buffer) %}
{% set options = "delim = " ~ recsql.text(dialect.delimiter) ~ ", skip = " ~ skip %}
{% if dialect.quoted %}
(
    select *, cast(null as varchar) as extra
    from {{ recsql.read_text(path, width, buffer, options ~ ", quote = '\"', escape = '\"'") | indent }}
)
{% else %}
{% set options = options ~ ", quote = '', escape = '', strict_mode = false, null_padding = true" %}
{{ recsql.with_extra(recsql.read_text(path, width + 2, buffer, options), width, 2) }}
{% endif %}
{% endmacro %}


{# The CSV that recsql wrote itself, with one further column for what was beyond the last. #}
{% macro read_regular(path, width, buffer) %}
{{ recsql.with_extra(recsql.read_text(path, width + 1, buffer, "delim = ',', new_line = '\\n', quote = '\"', escape = '\"'"), width, 1) }}
{% endmacro %}


{% macro with_extra(relation, width, spare) %}
(
    select
        *,
        case
            {% for at in range(width, width + spare) %}
            when c{{ at }} is not null and trim(c{{ at }}) <> '' then c{{ at }}
            {% endfor %}
        end as extra
    from {{ relation | indent }}
)
{% endmacro %}


{# The values as text. A JSON string ends in a quote, so only a number such as 196.0 loses its ".0". #}
{% macro read_json_records(path, keys) %}
(
    select
        {% for key in keys %}
        {% set value = recsql.quoted(key) %}
        case when ends_with({{ value }}, '.0') then left({{ value }}, -2) else {{ value }} ->> '$' end as {{ value }}{{ "," if not loop.last }}
        {% endfor %}
    from read_json(
        {{ path }},
        columns = { {% for key in keys %}{{ recsql.text(key) }}: 'json'{{ ", " if not loop.last }}{% endfor %} },
        format = 'auto', records = true, hive_partitioning = false, compression = 'uncompressed'
    )
)
{% endmacro %}


{# Each list of keys that the records of a JSON file have, the commonest first. #}
{% macro json_key_lists(path) %}
select json_keys(json) as names
from read_json_objects({{ path }}, format = 'auto', hive_partitioning = false, compression = 'uncompressed')
group by names
order by count(*) desc, names asc
{% endmacro %}


{% macro without_guards(relation, width) %}
(
    select * replace (
        {% for at in range(width) %}
        {{ recsql.unguarded("c" ~ at) }} as c{{ at }}{{ "," if not loop.last }}
        {% endfor %}
    )
    from {{ relation | indent }}
)
{% endmacro %}


{# One file of a folder, with these expressions as its columns. #}
{% macro part_rows(grid, columns) %}
select
    {% for column in columns %}
    {{ column }} as c{{ loop.index0 }},
    {% endfor %}
    {{ "extra" if grid.from_text else "null as extra" }}
from {{ grid.query }}
{% endmacro %}
