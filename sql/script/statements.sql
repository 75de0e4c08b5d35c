{# The statements that differ between engines. Each macro yields a list. #}

{% macro script_mark() -%}
'Built by recsql, which replaces it on each run.'
{%- endmacro %}


{# On PostgreSQL, `create schema if not exists` needs a right that the owner of an existing schema may lack. #}
{% macro opening(schema) %}
{% set name = recsql.dotted(schema) %}
{% set create = "create schema if not exists " ~ name %}
{% do return(recsql.spelling(
    [create],
    duckdb=["begin", create],
    postgres=[
        "begin",
        "set local client_min_messages = warning",
        "set local standard_conforming_strings = on",
        "set local jit = off",
        "set local work_mem = '128MB'",
        recsql.block("begin if to_regnamespace(" ~ recsql.text(name) ~ ") is null then " ~ create ~ "; end if; end"),
    ],
)) %}
{% endmacro %}


{% macro closing() %}
{% do return(recsql.spelling([], duckdb=["commit"], postgres=["commit"])) %}
{% endmacro %}


{# Fails if a result's name is taken by a table without the mark. #}
{% macro ownership_checks(schema, names) %}
{% set at, mark, engine = recsql.dotted(schema) ~ ".", recsql.script_mark(), recsql.engine() %}
{% set about = "Stop if a result would replace a table that recsql did not build." %}
{% if engine == "spark" %}
    {% do return(recsql.explained(about, recsql.claims(at, names))) %}
{% endif %}
{% set home = recsql.text(schema[-1]) %}
{% set check %}
with existing as (
    {% if engine == "postgres" %}
    select
        relname as table_name,
        obj_description(oid, 'pg_class') as remark
    from pg_catalog.pg_class
    where relnamespace = to_regnamespace({{ recsql.text(at[:-1]) }})
    {% elif engine == "duckdb" %}
    select
        table_name,
        table_comment as remark
    from information_schema.tables
    where
        lower(table_schema) = lower({{ home }})
        and table_catalog = {{ recsql.text(schema[0]) if schema | length > 1 else "current_database()" }}
    {% elif engine == "snowflake" %}
    select
        table_name,
        comment as remark
    from {{ recsql.quoted(schema[0]) ~ "." if schema | length > 1 }}information_schema.tables
    where table_schema = {{ home }}
    {% else %}
    select
        listed.table_name,
        trim(described.option_value, '"') as remark
    from {{ at }}INFORMATION_SCHEMA.TABLES as listed
    left join {{ at }}INFORMATION_SCHEMA.TABLE_OPTIONS as described
        on listed.table_name = described.table_name and described.option_name = 'description'
    {% endif %}
)

select {{ recsql.fail("choose another --schema, as this one holds a table that recsql did not build:", "table_name") }} as refusal
from existing
where
    lower(table_name) in (
        '{{ names | join("',\n        '") }}'
    )
    and coalesce(remark, '') <> {{ mark }}
{% endset %}
{% do return(recsql.explained(about, [check | trim])) %}
{% endmacro %}


{# Spark SQL cannot query its catalog, so the table `recsql_built` lists the names that are the
   script's. One that is not listed is claimed by creating it, which fails if it is taken. #}
{% macro claims(at, names) %}
{% set ledger = at ~ "recsql_built" %}
{% set statements = [
    "create table if not exists " ~ ledger ~ " (table_name string) using parquet",
    "declare or replace variable recsql_claim string",
] %}
{% for name in names %}
    {% set listed = "'" ~ name ~ "' in (select built.table_name from " ~ ledger ~ " as built)" %}
    {% set create = recsql.text("create table " ~ at ~ name ~ " (claimed int) using parquet") %}
    {% do statements.extend([
        "set variable recsql_claim = case\n    when " ~ listed ~ " then 'select 1'\n    else " ~ create ~ "\nend",
        "execute immediate recsql_claim",
        "insert into " ~ ledger ~ "\nselect '" ~ name ~ "' as table_name\nwhere not " ~ listed,
    ]) %}
{% endfor %}
{% do return(statements + ["drop temporary variable recsql_claim"]) %}
{% endmacro %}


{% macro build_table(name, query) %}
{% do return(recsql.spelling(
    ["create or replace table " ~ name ~ " as\n" ~ query],
    postgres=["create unlogged table " ~ name ~ " as\n" ~ query, "analyze " ~ name],
    spark=["drop table if exists " ~ name, "create table " ~ name ~ " using parquet as\n" ~ query],
    snowflake=["create or replace transient table " ~ name ~ " as\n" ~ query],
)) %}
{% endmacro %}


{# A PostgreSQL block that drops `name` if its columns are not those of `scratch`, as when the
   source's ids have changed type, or the model has. #}
{% macro drop_if_changed(scratch, name) %}
{% set body %}
begin
    if exists (
        select attname, atttypid, atttypmod from pg_attribute where attrelid = to_regclass({{ recsql.text(name) }})
        except
        select attname, atttypid, atttypmod from pg_attribute where attrelid = to_regclass({{ recsql.text(scratch) }})
    ) or (
        select relnatts from pg_class where oid = to_regclass({{ recsql.text(name) }})
    ) < (
        select relnatts from pg_class where oid = to_regclass({{ recsql.text(scratch) }})
    ) then
        drop table {{ name }};
    end if;
end
{% endset %}
{{ recsql.block(body) }}
{% endmacro %}


{% macro block(body) %}
{% if "$" in body %}
do {{ recsql.text(body) }}
{% else %}
do $$
{{ body | trim }}
$$
{% endif %}
{% endmacro %}


{# PostgreSQL refills the old table, so that the views and grants on it stay. #}
{% macro publish(scratch, name) %}
{% set mark, rows = recsql.script_mark(), "select * from " ~ scratch %}
{% set comment = "comment on table " ~ name ~ " is " ~ mark %}
{% do return(recsql.spelling(
    ["create or replace table " ~ name ~ " as " ~ rows, comment],
    postgres=[
        recsql.drop_if_changed(scratch, name),
        "create table if not exists " ~ name ~ " (like " ~ scratch ~ ")",
        comment,
        "truncate " ~ name,
        "insert into " ~ name ~ " " ~ rows,
        "analyze " ~ name,
    ],
    spark=[
        "drop table if exists " ~ name,
        "alter table " ~ scratch ~ " rename to " ~ name,
    ],
    snowflake=["create or replace table " ~ name ~ " copy grants\ncomment = " ~ mark ~ " as\n" ~ rows],
    bigquery=["create or replace table " ~ name ~ "\noptions (description = " ~ mark ~ ") as\n" ~ rows],
)) %}
{% endmacro %}
