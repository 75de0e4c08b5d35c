{# One row per cell, the best first: by the mean RMSE of the folds, or without any by test RMSE.
   errors: [(cell, split, lambda_user, lambda_item, rmse)], where split is train, test or fold.
   `automatic` lists the cells that learn a lambda. #}
{% macro tuning_table(errors, folds, automatic, unit) %}
with errors (cell, split, lambda_user, lambda_item, rmse) as (
    values
    {% for row in errors %}
    ({{ row[0] }}, '{{ row[1] }}'{% for number in row[2:] %}, {{ recsql.as_double(number) }}{% endfor %}){{ "," if not loop.last }}
    {% endfor %}
),

cells as (
    select
        min(errors.lambda_user) filter (where errors.split = 'train') as lambda_user,
        min(errors.lambda_item) filter (where errors.split = 'train') as lambda_item,
        avg(errors.rmse) filter (where errors.split = 'fold') as cv_rmse,
        min(errors.rmse) filter (where errors.split = 'train') as train_rmse,
        min(errors.rmse) filter (where errors.split = 'test') as test_rmse,
        list_contains(cast({{ automatic }} as integer[]), errors.cell) as automatic,
        errors.cell
    from errors
    group by errors.cell
)

select * from cells
order by {{ recsql.in_units("cv_rmse" if folds else "test_rmse", unit) }}, cell
{% endmacro %}


{# The statements that keep a grid for the report. #}
{% macro store_tuning(at, table, folds, basis) %}
{% set rows %}
insert into {{ at }}recsql_tuning
select
    lambda_user,
    lambda_item,
    {{ "cv_rmse" if folds else "test_rmse" }} as rmse,
    {{ folds }} as folds,
    {{ basis }} as basis
from {{ table }}
where not automatic
{% endset %}
{% do return(["delete from " ~ at ~ "recsql_tuning", rows]) %}
{% endmacro %}


{# The same for the lists, by nDCG. Among equals, the `stored` settings come first.
   scores: [(similar_items, recency, split, ndcg)], where split is test or fold. #}
{% macro list_tuning_table(scores, folds, stored) %}
with scores (similar_items, recency, split, ndcg) as (
    values
    {% for kept, recency, split, ndcg in scores %}
    ({{ kept }}, {{ recency }}, '{{ split }}', {{ recsql.as_double(ndcg) }}){{ "," if not loop.last }}
    {% endfor %}
)

select
    similar_items,
    recency,
    avg(ndcg) filter (where split = 'fold') as cv_ndcg,
    min(ndcg) filter (where split = 'test') as test_ndcg
from scores
group by similar_items, recency
order by
    {{ recsql.rounded("cv_ndcg" if folds else "test_ndcg") }} desc,
    similar_items <> {{ stored.similar_items }}, recency <> {{ stored.recency }}, similar_items, recency
{% endmacro %}
