{# The names that recsql takes in a schema, and the comments by which it knows its own. #}

{% macro mark() %}
{% do return("recsql: ") %}
{% endmacro %}


{% macro comment(kind, name, about) -%}
comment on {{ kind }} {{ name }} is {{ recsql.text(recsql.mark() ~ about) }}
{%- endmacro %}


{# The objects under recsql's names, in the current database or temporary. #}
{% macro existing_objects() %}
with objects as (
    select database_name, schema_name, table_name as name, comment, temporary from duckdb_tables()
    union all
    select database_name, schema_name, view_name as name, comment, temporary from duckdb_views()
)

select
    schema_name,
    lower(name) as name,
    comment,
    temporary
from objects
where
    (database_name = current_database() or temporary)
    and lower(name) in (
        'ratings', 'items', 'split_ratings', 'user_biases', 'item_biases', 'train_user_biases', 'train_item_biases',
        'model', 'predictions', 'metrics', 'recsql_settings', 'recsql_status', 'recsql_refinement', 'recsql_fit',
        'recsql_sides', 'recsql_superseded', 'recsql_tuning'
    )
{% endmacro %}


{# The same for the table macros. Listing functions is slow, so only a command that writes asks. #}
{% macro existing_macros() %}
select
    schema_name,
    lower(function_name) as name,
    comment,
    false as temporary
from duckdb_functions()
where database_name = current_database() and lower(function_name) in ('predict', 'recommend')
{% endmacro %}
