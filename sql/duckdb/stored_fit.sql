{# Both fits live in the one table `recsql_fit`, so that one statement replaces them together.
   Its `kind` of row is `model`, `user` or `item`. #}

{# One value that changes with any rating, time or given side, and not with their order.
   If a later DuckDB hashes otherwise, the fit looks out of date once and is made again. #}
{% macro checksum(ratings, sides) %}
select concat(
    (select sum(hash(hash(user_id, item_id, rating, rated_at))) from {{ ratings }}),
    ':',
    (select sum(hash(hash(user_id, item_id, split))) from {{ sides }})
) as checksum
{% endmacro %}


{# The ratings as `hashed_ratings` takes them: with their side, where the split is given. #}
{% macro with_sides(ratings, sides, split) %}
{% if split.by == "given" %}
(
    select
        rated.*,
        sides.split
    from {{ ratings }} as rated
    left join {{ sides }} as sides on rated.user_id = sides.user_id and rated.item_id = sides.item_id
)
{% else %}
{{ ratings }}
{% endif %}
{% endmacro %}


{# A fit as rows of `recsql_fit`. `id_keys` is for a fit on numbered ids. #}
{% macro fit_rows(fitted_on, fitted, id_keys=none) %}
{% for side in ["user", "item"] %}
select
    '{{ fitted_on }}' as fitted_on,
    '{{ side }}' as kind,
    {% if id_keys %}
    *
from (
    {{ recsql.named_biases(fitted[side], side, id_keys[side]) | indent }}
)
    {% else %}
    * rename ({{ side }}_id as id)
from {{ fitted[side] }}
    {% endif %}
union all by name
{% endfor %}
select
    '{{ fitted_on }}' as fitted_on,
    'model' as kind,
    *
from {{ fitted.model }}
{% endmacro %}


{% macro stamped(rows, checksum) %}
select
    *,
    case when kind = 'model' then {{ checksum }} end as checksum
from (
    {{ rows | join("\nunion all by name\n") | indent }}
)
{% endmacro %}


{# The statements that store new fits: {fitted_on: rows}. #}
{% macro store_fit(at, rows, checksum) %}
{% set stamped = recsql.stamped(rows.values(), recsql.text(checksum)) %}
{% if "all" in rows %}
{% do return([
    "create or replace table " ~ at ~ "recsql_fit as\n" ~ stamped,
    recsql.comment("table", at ~ "recsql_fit", "Both stored fits. Read them through model, user_biases and item_biases."),
]) %}
{% endif %}
{% do return([
    "delete from " ~ at ~ "recsql_fit where fitted_on = 'train'",
    "insert into " ~ at ~ "recsql_fit by name\n" ~ stamped,
]) %}
{% endmacro %}


{# Both fits from the ratings as they are now, as rows of `recsql_fit`. #}
{% macro refinement(at, fit) %}
{% if fit.iterations > recsql.chain_limit() %}
select error('A view holds at most {{ recsql.chain_limit() }} iterations. Any recsql command fits again.') as refusal
{% else %}
{% set checked %}
select
    user_id,
    item_id,
    split,
    case
        when count(*) over (partition by user_id, item_id) = 1 then rating
        else error('User ' || user_id || ' rated item ' || item_id || ' twice. Delete one row, or let a recsql command keep the latest.')
    end as rating
from {{ at }}split_ratings
{% endset %}
{% set steps = [recsql.step("step_split_ratings", "One rating per pair.", checked)] %}
{% set rows = [] %}
{% for fitted_on in ["all", "train"] %}
    {% do steps.extend(recsql.side_fit_steps("step_", fitted_on, fit)) %}
    {% do rows.append(recsql.fit_rows(fitted_on, recsql.fitted("step_" ~ fitted_on ~ "_", fit.clip))) %}
{% endfor %}
{{ recsql.chain(steps, recsql.stamped(rows, "(" ~ recsql.checksum(at ~ "ratings", at ~ "recsql_sides") ~ ")")) }}
{% endif %}
{% endmacro %}


{% macro stored_biases(at, fitted_on, side) %}
select
    id as {{ side }}_id,
    n_ratings,
    mean_rating,
    plain_bias,
    bias,
    std_error
from {{ at }}recsql_fit
where fitted_on = '{{ fitted_on }}' and kind = '{{ side }}'
{% endmacro %}


{# A stored fit's relations, as the scoring macros take them. #}
{% macro stored_fit(at, fitted_on, clip) %}
{% do return({
    "model": "(select * from " ~ at ~ "model where fitted_on = '" ~ fitted_on ~ "')",
    "user": "(" ~ recsql.stored_biases(at, fitted_on, "user") ~ ")",
    "item": "(" ~ recsql.stored_biases(at, fitted_on, "item") ~ ")",
    "clip": clip,
}) %}
{% endmacro %}
