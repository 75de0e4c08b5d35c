{# Every result, once: {name: its about, columns and step}. A database makes views of them, the script
   tables, and dbt a model each.

   source: the step `split_ratings`, and for `all` ratings and the `train` rows their `data` and `fitted`. #}
{% macro results(source, prefix, options) %}
{% set results = {} %}
{% do results.update({"split_ratings": recsql.result(
    "One row per rating, with its side of the split.", "user_id item_id rating split", source.split_ratings,
)}) %}

{% for family in recsql.families().values() %}
    {% for name, result in family.results.items() if result.relation in source.all.fitted %}
        {% set columns, fits = family.relations[result.relation], [] %}
        {% for fitted_on in result.fitted_on %}
            {% do fits.append(source[fitted_on].fitted[result.relation]) %}
        {% endfor %}
        {% if fits | length > 1 %}
            {% set both = recsql.step("both_fits", "Each fit.", recsql.each_fit, fits, inline=true, labels=result.fitted_on) %}
        {% endif %}
        {% do results.update({name: recsql.result(result.about, "fitted_on " ~ columns, both) if fits | length > 1
            else recsql.result(result.about, columns, fits[0])}) %}
    {% endfor %}
{% endfor %}

{% set models = recsql.compared_models() %}
{% set scored = recsql.scored(source.split_ratings, models, source.train.data, source.train.fitted, prefix ~ "scored_") %}
{% do results.update({
    "predictions": recsql.result(
        "One row per model and rating, from the training fit.", "model split user_id item_id rating prediction",
        recsql.step("each_prediction", "Each model's prediction.", recsql.rating_predictions, [scored], inline=true, models=models, clip=options.clip),
        scores_ratings=true,
    ),
    "metrics": recsql.result(
        "One row per model and split, from the training fit.", "model split n rmse mae",
        recsql.step("each_error", "Each model's errors.", recsql.model_errors, [scored], inline=true, models=models, clip=options.clip),
        scores_ratings=true,
    ),
}) %}
{% do return(results) %}
{% endmacro %}


{# The results that a warehouse has as tables, where a database has a macro or a command. #}
{% macro list_results(source, prefix, options) %}
{% set everyone = recsql.step("everyone", "All users.", recsql.users_of, [source.split_ratings], inline=true) %}
{% set question = recsql.asking(everyone, source.all.data, prefix ~ "lists_", dict(options, everyone=true, eligible=none)) %}
{% set reasons = " because" if "picks" in recsql.models()[options.model] else "" %}
{% do return({"recommendations": recsql.result(
    "Each user's best unrated items, from the fit on all ratings.", "user_id rank item_id prediction score" ~ reasons,
    recsql.list_step(question, source.all.fitted, prefix ~ "lists_"),
)}) %}
{% endmacro %}


{# `scores_ratings` says that it holds the ratings against a fit, which must therefore be theirs. #}
{% macro result(about, columns, rows, scores_ratings=false) %}
{% do return({"about": about, "columns": columns, "rows": rows, "scores_ratings": scores_ratings}) %}
{% endmacro %}


{% macro result_step(name, result) %}
{% do return(recsql.step(name, result.about, recsql.rating_columns, [result.rows], columns=result.columns)) %}
{% endmacro %}


{% macro each_fit() %}
{% for relation in varargs %}
{% if not loop.first %}
union all
{% endif %}
select
    '{{ kwargs.labels[loop.index0] }}' as fitted_on,
    fit.*
from {{ relation }} as fit
{% endfor %}
{% endmacro %}


{% macro users_of(ratings) %}
select distinct user_id from {{ ratings }}
{% endmacro %}


{# The steps of a fit on `all` ratings and of one on the `train` rows. keys: {side: step}, of seed 0. #}
{% macro both_fits(split_ratings, id_keys, families, prefix, options) %}
{% set training = recsql.side_step(prefix ~ "training", split_ratings, "train", "user_id item_id rating rated_at") %}
{% set source = {"split_ratings": split_ratings} %}
{% for fitted_on, ratings in [("all", split_ratings), ("train", training)] %}
    {% set data = {"ratings": ratings, "user_keys": id_keys.user, "item_keys": id_keys.item} %}
    {% do source.update({fitted_on: {
        "data": data, "fitted": recsql.fit_steps(families, data, {}, prefix ~ fitted_on ~ "_", options),
    }}) %}
{% endfor %}
{% do return(source) %}
{% endmacro %}


{# {side: step} of the hash keys. #}
{% macro key_steps(ratings, prefix, seed) %}
{% set steps = {} %}
{% for side in ["user", "item"] %}
    {% do steps.update({side: recsql.step(
        prefix ~ side ~ "_keys_" ~ seed | replace("-", "minus_"), "Hash keys of the " ~ side ~ "s, with seed " ~ seed ~ ".",
        recsql.id_keys, [ratings], side=side, seed=seed,
    )}) %}
{% endfor %}
{% do return(steps) %}
{% endmacro %}


{# Every result of a warehouse table, each step from scratch. #}
{% macro table_results(table, prefix, options) %}
{% set options = dict(options, implicit=false) %}
{% set ratings = recsql.source_step(table, prefix, options) %}
{% set id_keys = recsql.key_steps(ratings, prefix, options.seed) %}
{% set split_ratings = recsql.step(
    prefix ~ "sides", "Each rating with its side of the split.",
    recsql.rating_columns, [recsql.split_step(ratings, id_keys.user, id_keys.item, options)], columns="user_id item_id rating rated_at split",
) %}
{% set families = recsql.families_for(recsql.compared_models() + [options.model]) %}
{% set source = recsql.both_fits(split_ratings, recsql.key_steps(ratings, prefix, 0), families, prefix, options) %}
{% do return(dict(recsql.results(source, prefix, options), **recsql.list_results(source, prefix, options))) %}
{% endmacro %}
