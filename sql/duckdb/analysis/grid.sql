{# Many pairs of lambdas from the same passes over the ratings. Only the first pair may be automatic.
   The step has one row per cell and split: (cell, split, lambda_user, lambda_item, rmse).
   pairs: [(lambda_user, lambda_item), ...]. scored: (user_id, item_id, rating, split). #}
{% macro grid_step(training, scored, prefix, options, pairs) %}
{% set lambdas = {} %}
{% for pair in pairs %}
    {% do lambdas.update({"" if loop.first else "_" ~ loop.index0: pair}) %}
{% endfor %}
{% set states, biases = recsql.bias_iterations(training, prefix, options, lambdas), [] %}
{% for side in ["users", "items"] %}
    {% do biases.append(recsql.step("grid_" ~ side, "No plain model is scored.", recsql.without_plain, [states[-1][side]], inline=true)) %}
{% endfor %}
{% set scores = recsql.step("grid_scores", "Each cell's scores.", recsql.bias_scores, [scored, states[0].fit] + biases, inline=true, cells=lambdas) %}
{% do return(recsql.step(prefix ~ "errors", "Each cell's RMSE.", recsql.grid_errors, [scores, states[-2].fit], cells=lambdas, clip=options.clip)) %}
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
