{# What a database holds. `at` names the schema in full; `within` is how stored SQL names it. #}

{% macro column_comments(relation, columns) %}
{% set about = {
    "user_id": "The user, as text.",
    "item_id": "The item, as text.",
    "title": "The item's title, or null.",
    "rating": "The rating that the user gave.",
    "rated_at": "When it was given, or null. In UTC where the source had a zone.",
    "split": "train or test.",
    "n_ratings": "How many ratings the fit saw.",
    "mean_rating": "Their mean.",
    "plain_bias": "mean_rating minus the global mean.",
    "bias": "The regularized bias: net of the other side, and shrunk towards 0.",
    "std_error": "The approximate standard error of bias.",
    "fitted_on": "all (for predictions and recommendations) or train (for metrics).",
    "global_mean": "The mean of the ratings that the fit saw.",
    "lambda_user": "The user lambda of the last iteration.",
    "lambda_item": "The item lambda of the last iteration.",
    "iterations": "How many iterations were run.",
    "last_change": "The root-mean-square change of the biases in the last iteration.",
    "noise": "The variance that the model leaves unexplained.",
    "n_users": "How many users the fit saw.",
    "n_items": "How many items the fit saw.",
    "scale_min": "The low end of the rating scale.",
    "scale_max": "The high end of the rating scale.",
    "model": "mean, plain or regularized.",
    "prediction": "global mean + user bias + item bias, clipped to the scale unless the fit says not to.",
    "n": "How many ratings were scored.",
    "rmse": "The root-mean-square error.",
    "mae": "The mean absolute error.",
    "is_current": "False once the ratings have changed since the stored fit.",
    "format_version": "The version of recsql's layout in this database.",
    "settings": "The split and the fit's options, as JSON.",
} %}
{% set statements = [] %}
{% for column in columns.split() %}
    {% do statements.append("comment on column " ~ relation ~ "." ~ column ~ " is " ~ recsql.text(about[column])) %}
{% endfor %}
{% do return(statements) %}
{% endmacro %}


{% macro define(kind, name, definition, about, columns="") %}
{% do return(
    ["create or replace " ~ kind ~ " " ~ name ~ " " ~ definition | trim, recsql.comment(kind, name, about)]
    + recsql.column_comments(name, columns)
) %}
{% endmacro %}


{% macro define_items(at, definition) %}
{% do return(recsql.define("table", at ~ "items", definition, "One row per item.", "item_id title")) %}
{% endmacro %}


{% macro create_tables(at) %}
{% set rating_columns %}
(
    user_id varchar not null,
    item_id varchar not null,
    rating double not null check (isfinite(rating)),
    rated_at timestamp
)
{% endset %}
{% set side_columns %}
(
    user_id varchar not null,
    item_id varchar not null,
    split varchar not null check (split in ('train', 'test'))
)
{% endset %}
{% do return(
    recsql.define("table", at ~ "ratings", rating_columns, "One row per rating.", "user_id item_id rating rated_at")
    + recsql.define_items(at, "(item_id varchar, title varchar)")
    + recsql.define("table", at ~ "recsql_sides", side_columns, "The given split, if any.", "user_id item_id split")
    + recsql.define("table", at ~ "recsql_superseded", rating_columns, "Ratings that a later INSERT of the same pair replaced.")
    + recsql.define(
        "table", at ~ "recsql_tuning", "(lambda_user double, lambda_item double, rmse double, folds integer, basis varchar)",
        "The grid of the last tune, for the report."
    )
) %}
{% endmacro %}


{% macro split_view(within, split) %}
{% set ratings = recsql.with_sides(within ~ "ratings", within ~ "recsql_sides", split) %}
with user_keys as (
    {{ recsql.id_keys(within ~ "ratings", "user", split.seed) | indent }}
),

item_keys as (
    {{ recsql.id_keys(within ~ "ratings", "item", split.seed) | indent }}
),

{{ recsql.split_query(ratings, "user_keys", "item_keys", split) }}
{% endmacro %}


{% macro biases_view(within, fitted_on, side) %}
{% if side == "user" %}
{{ recsql.stored_biases(within, fitted_on, side) }}
{% else %}
select
    biases.*,
    titles.title
from (
    {{ recsql.stored_biases(within, fitted_on, side) | indent }}
) as biases
left join {{ within }}items as titles on biases.item_id = titles.item_id
{% endif %}
{% endmacro %}


{% macro create_views(at, within, settings, settings_json, format_version) %}
{% set all = recsql.stored_fit(within, "all", settings.fit.clip) %}
{% set train = recsql.stored_fit(within, "train", settings.fit.clip) %}
{% set bias_columns = "n_ratings mean_rating plain_bias bias std_error" %}
{% set model_columns = "fitted_on global_mean lambda_user lambda_item iterations last_change noise"
    ~ " n_ratings n_users n_items scale_min scale_max" %}
{% set status %}
select coalesce(
    min(checksum) = ({{ recsql.checksum(within ~ "ratings", within ~ "recsql_sides") | indent }}),
    false
) as is_current
from {{ within }}recsql_fit
where kind = 'model'
{% endset %}
{% set views = [
    (
        "recsql_settings", "select " ~ format_version ~ " as format_version, " ~ recsql.text(settings_json) ~ " as settings",
        "The settings that the views were made for.", "format_version settings",
    ),
    ("recsql_status", status, "Whether the stored fit is that of the ratings as they are now.", "is_current"),
    (
        "split_ratings", recsql.split_view(within, settings.split),
        "One row per rating, with its side of the split.", "user_id item_id rating split",
    ),
    (
        "recsql_refinement", recsql.refinement(within, settings.fit),
        "Both fits, computed afresh. To fit again: create or replace table recsql_fit as from recsql_refinement;", "",
    ),
    (
        "model", "select " ~ model_columns.split() | join(", ") ~ " from " ~ within ~ "recsql_fit where kind = 'model'",
        "One row per stored fit.", model_columns,
    ),
    (
        "predictions", recsql.predict_ratings(within ~ "split_ratings", train),
        "One row per model and rating, from the training fit.", "model split user_id item_id rating prediction",
    ),
    (
        "metrics", recsql.in_reading_order(recsql.model_errors(within ~ "split_ratings", train)),
        "One row per model and split, from the training fit.", "model split n rmse mae",
    ),
] %}
{% for fitted_on, start, rows in [("all", "", "all ratings"), ("train", "train_", "the training rows")] %}
    {% for side, id_columns in [("user", "user_id "), ("item", "item_id title ")] %}
        {% do views.append((
            start ~ side ~ "_biases", recsql.biases_view(within, fitted_on, side),
            "One row per " ~ side ~ ", from the fit on " ~ rows ~ ".", id_columns ~ bias_columns,
        )) %}
    {% endfor %}
{% endfor %}
{% set statements = [] %}
{% for name, query, about, columns in views %}
    {% do statements.extend(recsql.define("view", at ~ name, "as\n" ~ query, about, columns)) %}
{% endfor %}

{% set asker = 'trim(cast("user" as varchar)) as user_id' %}
{% set pair = "(select " ~ asker ~ ", trim(cast(item as varchar)) as item_id)" %}
{% for name, parameters, query, about in [
    (
        "predict", '"user", item',
        recsql.predict_pairs("(" ~ recsql.resolve_items(pair, within) ~ ")", all, "regularized"),
        "predict(user, item): the predicted rating and its parts. The item is an id or a title.",
    ),
    (
        "recommend", '"user", n',
        recsql.titled(recsql.top_items("(select " ~ asker ~ ")", within ~ "ratings", all, "n"), within),
        "recommend(user, n): the best n items that the user has not rated.",
    ),
] %}
    {% do statements.append("create or replace macro " ~ at ~ name ~ "(" ~ parameters ~ ") as table\n" ~ query) %}
    {% do statements.append(recsql.comment("macro table", at ~ name, about)) %}
{% endfor %}
{% do return(statements) %}
{% endmacro %}
