{# The arguments of the dbt macros. A test holds these defaults equal to those of `recsql sql`. #}

{% macro default_options() %}
{% do return({
    "user": "user_id", "item": "item_id", "rating": "rating", "time": none, "split_column": none,
    "duplicates": "last", "scale": none,
    "by": "rating", "test_size": 0.2, "seed": 0,
    "lambda_user": "auto", "lambda_item": "auto", "iterations": 10, "recenter": true, "clip": true,
    "n": 10, "model": "regularized", "min_ratings": 1,
}) %}
{% endmacro %}


{% macro require(condition, message) %}
{% if not condition %}
    {% do exceptions.raise_compiler_error("recsql: " ~ message ~ ".") %}
{% endif %}
{% endmacro %}


{% macro checked_options(given) %}
{% set options = recsql.default_options() %}
{% for name in given %}
    {% do recsql.require(name in options, "there is no argument `" ~ name ~ "`. Choose from " ~ options | join(", ")) %}
{% endfor %}
{% do options.update(given) %}
{% if options.split_column %}
    {% do recsql.require(given.get("by", "given") == "given", "give either `by` or `split_column`") %}
    {% do options.update({"by": "given"}) %}
{% endif %}

{% for name in ["user", "item", "rating", "time", "split_column"] if name in given %}
    {% set optional = name in ["time", "split_column"] and given[name] is none %}
    {% do recsql.require(optional or (given[name] is string and given[name]), name ~ " is the name of a column") %}
{% endfor %}
{% for name, choices in {
    "by": ["given"] if options.split_column else ["rating", "user", "within-user", "time"],
    "duplicates": ["last", "mean", "error"],
    "model": recsql.bias_columns() | list,
    "recenter": [true, false],
    "clip": [true, false],
}.items() %}
    {% do recsql.require(options[name] in choices, name ~ " is one of " ~ choices | join(", ")) %}
{% endfor %}
{% for name in ["lambda_user", "lambda_item"] %}
    {% set value = options[name] %}
    {% do recsql.require(value == "auto" or (value is number and value >= 0), name ~ " is 'auto' or a number from 0") %}
{% endfor %}
{% for name in ["iterations", "n", "min_ratings"] %}
    {% do recsql.require(options[name] is integer and options[name] >= 1, name ~ " is a whole number from 1") %}
{% endfor %}
{% do recsql.require(options.iterations <= recsql.chain_limit(), "one query holds at most " ~ recsql.chain_limit() ~ " iterations") %}
{% do recsql.require(options.seed is integer, "seed is a whole number") %}
{% do recsql.require(options.test_size is number and 0 < options.test_size < 1, "test_size lies between 0 and 1") %}
{% do recsql.require(options.time or options.by != "time", "by='time' needs time='<column>'") %}
{% set scale = options.scale %}
{% do recsql.require(
    scale is none or (scale is sequence and scale | length == 2 and scale | select("number") | list | length == 2 and scale[0] < scale[1]),
    "scale is [lowest, highest]"
) %}
{% do return(options) %}
{% endmacro %}
