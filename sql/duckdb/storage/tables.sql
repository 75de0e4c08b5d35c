{# A database's tables. `at` names the schema in full.

   No constraint or default calls a function: DuckDB replays its log before it has loaded them, and would
   try to download them. NaN sorts above infinity. #}
{% macro finite_check() -%}
check (rating > '-infinity' and rating < 'infinity')
{%- endmacro %}


{# {name: (definition, about, the columns that get a comment)} #}
{% macro tables() %}
{% set pair = "user_id varchar not null, item_id varchar not null" %}
{% set rated = "(" ~ pair ~ ", rating double not null " ~ recsql.finite_check() ~ ", rated_at timestamp)" %}
{% do return({
    "ratings": (rated, "One row per rating.", "user_id item_id rating rated_at"),
    "items": ("(item_id varchar, title varchar)", "One row per item.", "item_id title"),
    "recsql_sides": (
        "(" ~ pair ~ ", split varchar not null check (split in ('train', 'test')))", "The given split, if any.", "user_id item_id split",
    ),
    "recsql_superseded": (rated, "Ratings that a later INSERT of the same pair replaced.", ""),
    "recsql_tuning": (
        "(lambda_user double, lambda_item double, rmse double, folds integer, basis varchar)", "The grid of the last tune, for the report.", "",
    ),
    "recsql_fit": ("as " ~ recsql.no_fit_rows(), "Every stored fit. Read them through the views.", ""),
}) %}
{% endmacro %}


{# The statements that make a table afresh: empty, or by another `definition`. #}
{% macro define_table(at, name, definition=none) %}
{% set usual, about, columns = recsql.tables()[name] %}
{% do return(recsql.define("table", at ~ name, definition or usual, about, columns)) %}
{% endmacro %}


{# A database's own times have no zone: they are in UTC, whatever the reader's is. #}
{% macro own__moment(text) -%}
timestamp '{{ text }}'
{%- endmacro %}
