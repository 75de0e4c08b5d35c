{# What a dbt model calls:  {{ recsql.recommendations(ref("ratings"), user="customer_id", n=5) }} #}

{% macro biases(ratings, side=none, train=false) %}
{% do recsql.require(side in ["users", "items"], "the second argument of biases is 'users' or 'items'") %}
{% do recsql.require(train is boolean, "train is true or false") %}
{{ recsql.one_query(("train_" if train else "") ~ side[:-1] ~ "_biases", ratings, kwargs) }}
{% endmacro %}


{% macro predictions(ratings) %}
{{ recsql.one_query("predictions", ratings, kwargs) }}
{% endmacro %}


{% macro metrics(ratings) %}
{{ recsql.one_query("metrics", ratings, kwargs) }}
{% endmacro %}


{% macro recommendations(ratings) %}
{{ recsql.one_query("recommendations", ratings, kwargs) }}
{% endmacro %}


{% macro split_ratings(ratings) %}
{{ recsql.one_query("split_ratings", ratings, kwargs) }}
{% endmacro %}


{% macro fits(ratings) %}
{{ recsql.one_query("model", ratings, kwargs) }}
{% endmacro %}


{% macro one_query(name, ratings, given) %}
{% do recsql.require(
    recsql.engine() in ["duckdb", "postgres"],
    "a fit as one query needs materialized CTEs, which " ~ target.type ~ " lacks."
    ~ " Run the script that `recsql sql` prints, and declare its tables as dbt sources"
) %}
{% do recsql.require(ratings, "the first argument is the ratings, such as ref('ratings')") %}
{% set options = recsql.checked_options(given) %}
{{ recsql.chain(recsql.result_step(name, recsql.table_results(ratings | string, "recsql_", options)[name])) }}
{% endmacro %}
