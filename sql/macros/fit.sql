{# A whole fit, as a list of steps. A step is one SELECT with a name, by which later steps read it.
   Whoever assembles them makes each a table or a CTE; `frees` names those that are no longer read. #}

{% macro step(name, about, sql, frees=[]) %}
{% do return({"name": name, "about": about, "sql": sql | trim, "frees": frees}) %}
{% endmacro %}


{# The iterations. They leave `users_N`, `items_N` and `summary_N` for the last two N.
   ratings: (user_id, item_id, rating). fit: iterations and recenter. #}
{% macro iteration_steps(ratings, prefix, fit, cells, detailed=true, ranges={}) %}
{% set steps = [
    recsql.step(prefix ~ "summary_0", "The global mean.", recsql.starting_summary(ratings, cells)),
] %}
{% for n in range(1, fit.iterations + 1) %}
    {% set users, items, previous = prefix ~ "users_" ~ n, prefix ~ "items_" ~ n, prefix ~ "summary_" ~ (n - 1) %}
    {% set last = detailed and loop.last %}
    {% set spent = n - 2 %}
    {% do steps.extend([
        recsql.step(
            users,
            "Iteration " ~ n ~ ": user biases, given the item biases.",
            recsql.update_in_ranges(
                ratings, "user", prefix ~ "items_" ~ (n - 1) if n > 1 else none, previous, cells, n > 1, last, ranges
            ),
            frees=[prefix ~ "users_" ~ spent, prefix ~ "items_" ~ spent, prefix ~ "summary_" ~ spent] if spent > 0 else [],
        ),
        recsql.step(
            items,
            "Iteration " ~ n ~ ": item biases, given the user biases.",
            recsql.update_in_ranges(ratings, "item", users, previous, cells, false, last, ranges),
        ),
        recsql.step(
            prefix ~ "summary_" ~ n,
            "Iteration " ~ n ~ ": the recentering shift, the noise and the next lambdas.",
            recsql.iteration_summary(users, items, previous, cells, fit.recenter, last),
        ),
    ]) %}
{% endfor %}
{% do return(steps) %}
{% endmacro %}


{# The columns that bound a prediction: the given scale, or the range of the ratings that the fit saw. #}
{% macro scale_columns(scale) -%}
{{ recsql.as_double(scale[0]) if scale else "overall.lowest" }} as scale_min,
{{ recsql.as_double(scale[1]) if scale else "overall.highest" }} as scale_max
{%- endmacro %}


{# One row, or none where there was nothing to fit. #}
{% macro fitted_model(prefix, fit) %}
with last_iteration as (
    {{ recsql.bias_change(prefix, fit.iterations) | indent }}
)

select
    overall.global_mean,
    summary.lambda_user,
    summary.lambda_item,
    {{ fit.iterations }} as iterations,
    last_iteration.rms_change as last_change,
    summary.noise,
    summary.n_ratings,
    summary.n_users,
    summary.n_items,
    {{ recsql.scale_columns(fit.scale) | indent }}
from {{ prefix }}summary_0 as overall
cross join {{ prefix }}summary_{{ fit.iterations }} as summary
cross join last_iteration
where overall.n_ratings > 0
{% endmacro %}


{# One row per user or item. The plain bias is its mean rating minus the global mean. #}
{% macro fitted_biases(biases, side, summary, shifted=true) %}
select
    biases.{{ side }}_id,
    biases.n_ratings,
    biases.mean_rating,
    biases.mean_rating - summary.global_mean as plain_bias,
    {{ recsql.recentered(side, "biases", "summary") if shifted else "biases.bias" }}{{ " as bias" if shifted }},
    sqrt(summary.noise / (biases.n_ratings + summary.lambda_{{ side }})) as std_error
from {{ biases }} as biases
cross join {{ summary }} as summary
{% endmacro %}


{# The three relations of a finished fit, as the scoring macros take them. #}
{% macro fitted(prefix, clip) %}
{% do return({"model": prefix ~ "model", "user": prefix ~ "user_biases", "item": prefix ~ "item_biases", "clip": clip}) %}
{% endmacro %}


{# The iterations, then the relations that `fitted` names.
   fit: lambda_user, lambda_item, iterations, recenter and scale. #}
{% macro fit_steps(ratings, prefix, fit, ranges={}) %}
{% set cells = [recsql.cell(fit.lambda_user, fit.lambda_item)] %}
{% set steps = recsql.iteration_steps(ratings, prefix, fit, cells, ranges=ranges) %}
{% set working = steps[:1] + steps[1:][-6:] %}
{% for side in ["user", "item"] %}
    {% do steps.append(recsql.step(
        prefix ~ side ~ "_biases",
        "Each " ~ side ~ "'s mean, plain bias and regularized bias.",
        recsql.fitted_biases(prefix ~ side ~ "s_" ~ fit.iterations, side, prefix ~ "summary_" ~ fit.iterations),
    )) %}
{% endfor %}
{% do return(steps + [recsql.step(
    prefix ~ "model",
    "The fit in one row.",
    recsql.fitted_model(prefix, fit),
    frees=working | map(attribute="name") | list,
)]) %}
{% endmacro %}


{# The biases of users that the fit has not seen: one user step against its item biases, in which an
   unseen item has bias 0. One row per user of `ratings`, as in `fitted_biases`. #}
{% macro new_user_biases(ratings, fitted) %}
with rated_items as (
    select distinct
        rated.item_id,
        coalesce(biases.bias, 0) as bias
    from {{ ratings }} as rated
    left join {{ fitted.item }} as biases on rated.item_id = biases.item_id
),

settled as (
    select
        global_mean,
        noise,
        lambda_user,
        lambda_user as next_lambda_user
    from {{ fitted.model }}
),

updated as (
    {{ recsql.update_biases(ratings, "user", "rated_items", "settled", [recsql.cell("auto", "auto")], detailed=true) | indent }}
)

{{ recsql.fitted_biases("updated", "user", "settled", shifted=false) }}
{% endmacro %}


{# Steps as one query. Each is read more than once, so the engine must materialize them. #}
{% macro chain(steps, final) %}
{% for step in steps %}
-- {{ step.about }}
{{ "with " if loop.first }}{{ step.name }} as materialized (
    {{ step.sql | indent }}
),

{% endfor %}
recsql_result as (
    {{ final | indent }}
)

select * from recsql_result
{% endmacro %}


{# The most iterations that one query holds. Planning takes longer than running from there on. #}
{% macro chain_limit() %}
{% do return(100) %}
{% endmacro %}
