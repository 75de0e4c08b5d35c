{# The table macros of a database. `x_macro` gives the parameters and the body of `x`.
   fit: the `data` and `fitted` of all ratings. #}

{% macro table_macros() %}
{% do return({
    "predict": "predict(user, item): the predicted rating and its parts. The item is an id or a title.",
    "recommend": "recommend(user, n): the best n items that the user has not rated.",
}) %}
{% endmacro %}


{% macro asker() -%}
trim(cast("user" as varchar)) as user_id
{%- endmacro %}


{% macro predict_macro(within, fit, options) %}
{% set pair = recsql.given("(select " ~ recsql.asker() ~ ", trim(cast(item as varchar)) as item_id)") %}
{% set resolved = recsql.step("resolved", "The item by its id.", recsql.resolve_items, [pair, fit.fitted.item], inline=true, at=within) %}
("user", item) as table
{{ recsql.chain(recsql.prediction_step(resolved, "regularized", fit.data, fit.fitted, "step_", options.clip)) }}
{% endmacro %}


{% macro recommend_macro(within, fit, options) %}
{% set question = {
    "wanted": recsql.given("(select " ~ recsql.asker() ~ ")"), "seen": fit.data.ratings, "eligible": none,
    "model": "regularized", "n": "n", "min_ratings": 1, "clip": options.clip,
} %}
("user", n) as table
{{ recsql.titled(recsql.chain(recsql.list_step(question, fit.data, fit.fitted, "step_")), within) }}
{% endmacro %}
