{# The names that recsql takes in a schema, and the comments by which it knows its own. #}

{% macro mark() %}
{% do return("recsql: ") %}
{% endmacro %}


{# The tables and views of the current database, and the temporary ones. #}
{% macro existing_objects() %}
with objects as (
    select database_name, schema_name, table_name as name, comment, temporary from duckdb_tables()
    union all
    select database_name, schema_name, view_name as name, comment, temporary from duckdb_views() where not internal
)

select
    schema_name,
    lower(name) as name,
    comment,
    temporary
from objects
where database_name = current_database() or temporary
{% endmacro %}


{# The same for macros. Listing functions is slow, so only a command that writes asks. #}
{% macro existing_macros() %}
select
    schema_name,
    lower(function_name) as name,
    comment,
    false as temporary
from duckdb_functions()
where database_name = current_database()
{% endmacro %}


{# The statements that make an object, with comments on it and on these of its columns. #}
{% macro define(kind, name, definition, about, columns="") %}
{% set meanings = recsql.column_meanings() %}
{% set statements = [
    "create or replace " ~ kind.split()[0] ~ " " ~ name ~ " " ~ definition | trim,
    "comment on " ~ kind ~ " " ~ name ~ " is " ~ recsql.text(recsql.mark() ~ about),
] %}
{% for column in columns.split() %}
    {% do statements.append("comment on column " ~ name ~ "." ~ column ~ " is " ~ recsql.text(meanings[column])) %}
{% endfor %}
{% do return(statements) %}
{% endmacro %}


{% macro column_meanings() %}
{% set meanings = {
    "user_id": "The user, as text.",
    "item_id": "The item, as text.",
    "title": "The item's title, or null.",
    "rating": "The rating that the user gave.",
    "rated_at": "When it was given, or null. In UTC where the source had a zone.",
    "split": "train or test, or null where the split cannot place the rating.",
    "fitted_on": "all (for predictions and recommendations) or train (for metrics).",
    "model": "The model's name.",
    "prediction": "The model's score, clipped to the scale unless the fit says not to.",
    "n": "How many ratings were scored.",
    "rmse": "The root-mean-square error.",
    "mae": "The mean absolute error.",
    "is_current": "False once the ratings have changed since a stored fit.",
    "format_version": "The version of recsql's layout in this database.",
    "settings": "The split and the fit's options, as JSON.",
} %}
{% for family in recsql.families().values() %}
    {% for name, (type, meaning) in family.columns.items() %}
        {% do meanings.update({name: meaning}) %}
    {% endfor %}
{% endfor %}
{% do return(meanings) %}
{% endmacro %}
