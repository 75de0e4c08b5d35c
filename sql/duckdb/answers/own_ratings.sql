{# The statement that moves a table's ratings from one scale to another. #}
{% macro rescale(table, given, stored) %}
update {{ table }}
set rating = {{ recsql.as_double(stored[0]) }}
    + (rating - {{ recsql.as_double(given[0]) }}) * {{ recsql.as_double(stored[1] - stored[0]) }} / {{ recsql.as_double(given[1] - given[0]) }}
{% endmacro %}
