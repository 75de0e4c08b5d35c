{# Many pairs of lambdas from the same passes over the ratings. Only the first pair may be automatic.
   The step has one row per cell and split: (cell, split, lambda_user, lambda_item, rmse).
   pairs: [(lambda_user, lambda_item), ...]. scored: (user_id, item_id, rating, split). #}
{% macro grid_step(training, scored, prefix, options, pairs) %}
{% set options = dict(options, lambda_user=pairs[0][0], lambda_item=pairs[0][1]) %}
{% set further = {} %}
{% for pair in pairs[1:] %}
    {% do further.update({"_" ~ loop.index: pair}) %}
{% endfor %}
{% set cells, biases = [""] + further | list, [] %}
{% set states = [recsql.starting_state(training, prefix, options, cells)] %}
{% for n in range(1, options.iterations + 1) %}
    {% do states[-1].update({"fit": recsql.step(
        "lambdas_" ~ n, "With the further cells' lambdas.", recsql.with_lambdas, [states[-1].fit], inline=true, further=further,
    )}) %}
    {% do states.append(recsql.bias_iteration(training, states[-1], n, prefix, options, cells)) %}
{% endfor %}
{% for side in ["users", "items"] %}
    {% do biases.append(recsql.step("grid_" ~ side, "No plain model is scored.", recsql.without_plain, [states[-1][side]], inline=true)) %}
{% endfor %}
{% set scores = recsql.step("grid_scores", "Each cell's scores.", recsql.bias_scores, [scored, states[0].fit] + biases, inline=true, cells=cells) %}
{% do return(recsql.step(prefix ~ "errors", "Each cell's RMSE.", recsql.grid_errors, [scores, states[-2].fit], cells=cells, clip=options.clip)) %}
{% endmacro %}


{% macro with_lambdas(fit, further) %}
select
    {% for cell, (user, item) in further.items() %}
    {{ recsql.as_double(user) }} as lambda_user{{ cell }},
    {{ recsql.as_double(item) }} as lambda_item{{ cell }},
    {% endfor %}
    *
from {{ fit }}
{% endmacro %}


{% macro without_plain(biases) %}
select *, 0 as plain_bias from {{ biases }}
{% endmacro %}


{% macro grid_errors(scored, used, cells, clip) %}
{% set scores = {} %}
{% for cell in cells %}
    {% do scores.update({loop.index0: recsql.models().regularized.score ~ cell}) %}
{% endfor %}
with measured as (
    {{ recsql.errors_side_by_side(scored, scores, {"split": "scored.split"}, clip, mae=false) | indent }}
)

select
    unnest(range({{ cells | length }})) as cell,
    measured.split,
    unnest([used.lambda_user{{ cells | join(", used.lambda_user") }}]) as lambda_user,
    unnest([used.lambda_item{{ cells | join(", used.lambda_item") }}]) as lambda_item,
    unnest([measured.rmse_{{ scores | join(", measured.rmse_") }}]) as rmse
from measured
cross join {{ used }} as used
{% endmacro %}
