{# How good a model's lists of `n` are. A hit is a listed item that the user likes among the test rows.
   One row, of means over the users with such likes. #}
{% macro ranking_metrics(lists, test_likes, training_items, model, n) %}
with likers as (
    select
        user_id,
        count(*) as n_likes
    from {{ test_likes }}
    group by user_id
),

ideal_ranks as (
    select
        likers.user_id,
        {{ recsql.series_place() }} as ideal_rank
    {{ recsql.from_series("likers", "least(likers.n_likes, " ~ n ~ ")") | indent }}
),

ideal as (
    select
        user_id,
        sum({{ recsql.discount("ideal_rank") }}) as dcg
    from ideal_ranks
    group by user_id
),

hits as (
    select
        lists.user_id,
        count(*) as n_hits,
        sum({{ recsql.discount("lists.pick") }}) as dcg
    from {{ lists }} as lists
    inner join {{ test_likes }} as liked on lists.user_id = liked.user_id and lists.item_id = liked.item_id
    group by lists.user_id
)

select
    '{{ model }}' as model,
    count(*) as n_users,
    avg(coalesce(hits.n_hits, 0) / {{ recsql.as_double(n) }}) as {{ recsql.quoted("precision") }},
    avg(coalesce(hits.n_hits, 0) / {{ recsql.as_double("likers.n_likes") }}) as recall,
    avg(coalesce(hits.dcg, 0) / ideal.dcg) as ndcg,
    count(hits.user_id) / {{ recsql.as_double("nullif(count(*), 0)") }} as hit_rate,
    (select count(distinct lists.item_id) from {{ lists }} as lists)
    / (select {{ recsql.as_double("nullif(count(*), 0)") }} from {{ training_items }}) as coverage
from likers
inner join ideal on likers.user_id = ideal.user_id
left join hits on likers.user_id = hits.user_id
{% endmacro %}


{# 1 / log2(rank + 1) #}
{% macro discount(rank) -%}
ln({{ recsql.as_double(2) }}) / ln({{ recsql.as_double(rank ~ " + 1") }})
{%- endmacro %}


{# {model: step with its row}. The lists come from the training rows (`data`) and their fits alone. #}
{% macro ranking_steps(split_ratings, models, data, fitted, prefix, options) %}
{% set tested = recsql.step(
    "test_rows", "The test rows.", recsql.rating_columns, [split_ratings], inline=true, columns="user_id item_id rating", side="test",
) %}
{% set test_likes = recsql.step(prefix ~ "test_likes", "The likes among the test rows.", recsql.likes, [tested, fitted.threshold]) %}
{% set askers = recsql.asking(recsql.step(prefix ~ "likers", "Their users.", recsql.users_of, [test_likes]), data, prefix, options) %}
{% set steps = {} %}
{% for model in models %}
    {% set lists = recsql.picks_step(dict(askers, model=model, eligible=none, min_ratings=1), fitted, prefix ~ model ~ "_") %}
    {% do steps.update({model: recsql.step(
        prefix ~ model ~ "_metrics", "How good the " ~ model ~ " lists are.",
        recsql.ranking_metrics, [recsql.kept(lists, prefix ~ model ~ "_lists"), test_likes, fitted.likes], model=model, n=options.n,
    )}) %}
{% endfor %}
{% do return(steps) %}
{% endmacro %}
