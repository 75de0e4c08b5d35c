{# From a warehouse table to each result. `recsql sql` and the dbt macros assemble the same steps. #}

{# The steps up to `split_ratings`. #}
{% macro split_steps(source, prefix, options) %}
{% set ratings = prefix ~ "ratings" %}
{% set split = "with " ~ recsql.split_query(ratings, prefix ~ "user_keys", prefix ~ "item_keys", options) %}
{% do return([
    recsql.step(ratings, "One checked rating per user and item.", recsql.source_ratings(source, options)),
    recsql.step(prefix ~ "user_keys", "Hash keys of the users.", recsql.id_keys(ratings, "user", options.seed)),
    recsql.step(prefix ~ "item_keys", "Hash keys of the items.", recsql.id_keys(ratings, "item", options.seed)),
    recsql.step(
        prefix ~ "split_ratings", "Each rating with its side of the split.", split,
        frees=[ratings, prefix ~ "user_keys", prefix ~ "item_keys"],
    ),
]) %}
{% endmacro %}


{# The steps of the fit on `all` ratings or on the `train` rows. #}
{% macro side_fit_steps(prefix, fitted_on, options) %}
{% set split_ratings, training = prefix ~ "split_ratings", prefix ~ "training" %}
{% if fitted_on == "all" %}
    {% do return(recsql.fit_steps(split_ratings, prefix ~ "all_", options)) %}
{% endif %}
{% do return(
    [recsql.step(training, "The training rows.", recsql.side_of(split_ratings, "train"))]
    + recsql.fit_steps(training, prefix ~ "train_", options)
) %}
{% endmacro %}


{# Each result: the fits that it needs, what it holds, and its query. #}
{% macro results(prefix, options) %}
{% set split_ratings = prefix ~ "split_ratings" %}
{% set all, train = recsql.fitted(prefix ~ "all_", options.clip), recsql.fitted(prefix ~ "train_", options.clip) %}
{% set model %}
{% for fitted_on, fitted in [("all", all), ("train", train)] %}
{% if not loop.first %}
union all
{% endif %}
select
    '{{ fitted_on }}' as fitted_on,
    fit.*
from {{ fitted.model }} as fit
{% endfor %}
{% endset %}
{% do return({
    "split_ratings": {"fits": [], "table": split_ratings},
    "user_biases": {"fits": ["all"], "table": all.user},
    "item_biases": {"fits": ["all"], "table": all.item},
    "train_user_biases": {"fits": ["train"], "table": train.user},
    "train_item_biases": {"fits": ["train"], "table": train.item},
    "model": {"fits": ["all", "train"], "about": "Both fits, a row each.", "sql": model},
    "predictions": {
        "fits": ["train"],
        "about": "Each model's prediction of each rating, from the training fit.",
        "sql": recsql.predict_ratings(split_ratings, train),
    },
    "metrics": {
        "fits": ["train"],
        "about": "Each model's error on each side of the split.",
        "sql": recsql.model_errors(split_ratings, train),
    },
    "recommendations": {
        "fits": ["all"],
        "about": "Each user's best unrated items, from the fit on all ratings.",
        "sql": recsql.top_items(all.user, split_ratings, all, options.n, options.model, options.min_ratings),
    },
}) %}
{% endmacro %}
