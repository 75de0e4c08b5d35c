{# Text that a spreadsheet would run. A plain number such as -5 is none. #}
{% macro is_formula(text) -%}
(
    regexp_matches({{ text }}, '^\s*[-+=@＝＋－＠]|^[\t\r]')
    and not regexp_full_match({{ text }}, '[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?')
)
{%- endmacro %}


{% macro count_formulas(table, columns) %}
select
    {% for column in columns %}
    {{ "+ " if not loop.first }}count(*) filter (where {{ recsql.is_formula(column) | indent }})
    {% endfor %}
    as formulas
from {{ table }}
{% endmacro %}


{% macro without_formulas(table, columns) %}
select * replace (
    {% for column in columns %}
    case when {{ recsql.is_formula(column) | indent }} then '''' || {{ column }} else {{ column }} end as {{ column }}{{ "," if not loop.last }}
    {% endfor %}
)
from {{ table }}
{% endmacro %}
