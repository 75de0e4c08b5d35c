{# The bias models: prediction = global mean + user bias + item bias.

   Read start.sql, update.sql, recenter.sql, lambdas.sql, fitted.sql and scores.sql, in that order.
   steps.sql strings them together. This file only declares them, as ../models.sql describes. #}
{% macro bias_family() %}
{% set biases = "n_ratings mean_rating plain_bias bias std_error" %}
{% set zero = recsql.as_double(0) %}
{% do return({
    "options": ["lambda_user", "lambda_item", "iterations", "recenter", "scale"],
    "needs": [],
    "needs_ratings": true,
    "needs_times": false,
    "loaded": ["all", "train"],
    "fit": "bias_fit",
    "new_users": "new_user_biases",
    "scoring": "bias_scoring",
    "ordering": "bias_ordering",
    "relations": {
        "model": "global_mean lambda_user lambda_item iterations last_change noise n_ratings n_users n_items scale_min scale_max",
        "user": "user_id " ~ biases,
        "item": "item_id " ~ biases,
    },
    "columns": {
        "global_mean": ("double", "The mean of the ratings that the fit saw."),
        "lambda_user": ("double", "The user lambda of the last iteration."),
        "lambda_item": ("double", "The item lambda of the last iteration."),
        "iterations": ("integer", "How many iterations were run."),
        "last_change": ("double", "The root-mean-square change of the biases in the last iteration."),
        "noise": ("double", "The variance that the model leaves unexplained."),
        "n_ratings": ("bigint", "How many ratings the fit saw."),
        "n_users": ("bigint", "How many users the fit saw."),
        "n_items": ("bigint", "How many items the fit saw."),
        "scale_min": ("double", "The low end of the rating scale."),
        "scale_max": ("double", "The high end of the rating scale."),
        "mean_rating": ("double", "The mean of its ratings."),
        "plain_bias": ("double", "mean_rating minus the global mean."),
        "bias": ("double", "The regularized bias: net of the other side, and shrunk towards 0."),
        "std_error": ("double", "The approximate standard error of bias."),
    },
    "results": {
        "user_biases": {"relation": "user", "fitted_on": ["all"], "about": "One row per user, from the fit on all ratings."},
        "item_biases": {"relation": "item", "fitted_on": ["all"], "about": "One row per item, from the fit on all ratings."},
        "train_user_biases": {"relation": "user", "fitted_on": ["train"], "about": "One row per user, from the training fit."},
        "train_item_biases": {"relation": "item", "fitted_on": ["train"], "about": "One row per item, from the training fit."},
        "model": {"relation": "model", "fitted_on": ["all", "train"], "about": "One row per fit of the biases."},
    },
    "models": {
        "mean": {
            "about": "predicts one number for everything.",
            "score": "mean_score", "bias": none, "parts": {"user_bias": zero, "item_bias": zero},
        },
        "plain": {
            "about": "adds how far the user's and the item's averages lie from the mean.",
            "score": "plain_score", "bias": "plain_bias", "parts": {"user_bias": "plain_user_bias", "item_bias": "plain_item_bias"},
        },
        "regularized": {
            "about": "estimates both biases together, and shrinks those that rest on few ratings.",
            "score": "regularized_score", "bias": "bias", "parts": {"user_bias": "user_bias", "item_bias": "item_bias"},
        },
    },
}) %}
{% endmacro %}
