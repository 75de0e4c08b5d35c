{# Many pairs of lambdas from the same passes over the ratings.
   The last step, `errors`, has one row per cell and split: (cell, split, lambda_user, lambda_item, rmse).
   lambdas: [(lambda_user, lambda_item), ...]. scored: (user_id, item_id, rating, split). #}
{% macro grid_steps(training, scored, prefix, fit, lambdas, ranges={}) %}
{% set cells, columns = [], {} %}
{% for lambda_user, lambda_item in lambdas %}
    {% do cells.append(recsql.cell(lambda_user, lambda_item, "_" ~ loop.index0)) %}
    {% do columns.update({loop.index0: "bias_" ~ loop.index0}) %}
{% endfor %}
{% set summary = prefix ~ "summary_" ~ fit.iterations %}
{% set steps = recsql.iteration_steps(training, prefix, fit, cells, detailed=false, ranges=ranges) %}

{% for side in ["user", "item"] %}
{% set biases %}
select
    {% for cell in cells %}
    {{ recsql.recentered(side, "biases", "summary", cell.suffix) }} as bias{{ cell.suffix }},
    {% endfor %}
    biases.{{ side }}_id
from {{ prefix }}{{ side }}s_{{ fit.iterations }} as biases
cross join {{ summary }} as summary
{% endset %}
{% do steps.append(recsql.step(prefix ~ side ~ "_biases", "The recentered " ~ side ~ " biases.", biases)) %}
{% endfor %}

{% set model %}
select
    overall.global_mean,
    {{ recsql.scale_columns(fit.scale) | indent }}
from {{ prefix }}summary_0 as overall
{% endset %}

{% set errors %}
with measured as (
    {{ recsql.errors_side_by_side(scored, recsql.fitted(prefix, fit.clip), columns, {"split": "pairs.split"}, mae=false) | indent }}
)

select
    unnest(range({{ cells | length }})) as cell,
    measured.split,
    {% for side in ["user", "item"] %}
    unnest([
        {% for cell in cells %}
        {{ "summary.lambda_" ~ side ~ cell.suffix if cell.automatic else recsql.lambda_of(cell, side) }}{{ "," if not loop.last }}
        {% endfor %}
    ]) as lambda_{{ side }},
    {% endfor %}
    unnest([
        {% for cell in cells %}
        measured.rmse{{ cell.suffix }}{{ "," if not loop.last }}
        {% endfor %}
    ]) as rmse
from measured
cross join {{ summary }} as summary
{% endset %}

{% do return(steps + [
    recsql.step(prefix ~ "model", "The mean and the scale.", model),
    recsql.step(prefix ~ "errors", "Each cell's RMSE.", errors),
]) %}
{% endmacro %}
