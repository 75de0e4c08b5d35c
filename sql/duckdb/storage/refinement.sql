{# The view `recsql_refinement`: the `fits` afresh from the ratings as they are now, as rows of
   `recsql_fit`. It is rendered for numbered ids. #}
{% macro refinement(within, options, fits) %}
{% if options.iterations > recsql.chain_limit() %}
select error('A view holds at most {{ recsql.chain_limit() }} iterations. Any recsql command fits again.') as refusal
{% else %}
{% set ratings, sides = within ~ "ratings", within ~ "recsql_sides" %}
{% set numbered, by_code = {}, {} %}
{% for side in ["user", "item"] %}
    {% do numbered.update({side: recsql.step(
        "step_" ~ side ~ "_keys", "A number for each " ~ side ~ ".", recsql.numbered_keys, [recsql.given(ratings)], side=side, seed=options.seed,
    )}) %}
    {% do by_code.update({side: recsql.step(
        side ~ "_keys_by_code", "Their hash keys.", recsql.keys_by_code, [numbered[side]], inline=true, side=side, seed=options.seed,
    )}) %}
{% endfor %}
{% set split_ratings = recsql.step(
    "step_ratings", "Each rating with its side of the split.", recsql.rating_columns,
    [recsql.split_step(recsql.given(recsql.with_sides(ratings, sides, options) | trim), numbered.user, numbered.item, options)],
    columns="user_id item_id rating rated_at split",
) %}
{% set checksum = recsql.step(
    "step_checksum", "The ratings' checksum, if each pair is there once.",
    recsql.checked_checksum, [split_ratings, numbered.user, numbered.item], checksum=recsql.checksum(ratings, sides),
) %}
{% set source = recsql.both_fits(split_ratings, by_code, recsql.families(), "step_", options) %}
{% set parts = recsql.fit_row_steps(fits, {"all": source.all.fitted, "train": source.train.fitted}, numbered, checksum) %}
{{ recsql.chain(recsql.step("fit_rows", "Every fit.", recsql.all_fit_rows, parts, inline=true)) }}
{% endif %}
{% endmacro %}


{% macro checked_checksum(ratings, user_keys, item_keys, checksum) %}
with repeated as (
    select user_id, item_id from {{ ratings }}
    group by user_id, item_id
    having count(*) > 1
),

named as (
    {{ recsql.recoded("repeated", user_keys, item_keys, "user_id item_id", back=true) | indent }}
)

select
    case
        when count(*) = 0 then ({{ checksum | indent(8) }})
        else error(min('User ' || user_id || ' rated item ' || item_id || ' twice. Delete one row, or let a recsql command settle it.'))
    end as checksum
from named
{% endmacro %}
