{# `recsql_fit` of format 1, which held the bias fits alone, with the checksum on their `model` rows. #}
{% macro format_1_fit(at) %}
{{ recsql.no_fit_rows() }}
union all by name
select * exclude (checksum) from {{ at }}recsql_fit
union all by name
select fitted_on, 'stamp' as kind, 'bias' as id, checksum from {{ at }}recsql_fit
where kind = 'model'
{% endmacro %}


{# The statements that make a table again, empty: the table first, then its indexes and comments. #}
{% macro table_statements(at, schema, name) %}
{% set own = "database_name = current_database() and lower(schema_name) = lower(" ~ recsql.text(schema) ~ ") and table_name = '" ~ name ~ "'" %}
{% set literal = "' is ''' || replace(comment, '''', '''''') || ''''" %}
with statements as (
    select 1 as turn, sql from duckdb_tables() where {{ own }}
    union all
    select 2, sql from duckdb_indexes() where {{ own }}
    union all
    select 3, {{ recsql.text("comment on table " ~ at ~ name) }} || {{ literal }} from duckdb_tables() where {{ own }}
    union all
    select 3, {{ recsql.text("comment on column " ~ at ~ name) }} || '."' || replace(column_name, '"', '""') || '"' || {{ literal }}
    from duckdb_columns() where {{ own }}
)

select sql from statements
where sql is not null
order by turn
{% endmacro %}
