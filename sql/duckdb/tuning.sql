{# The `errors` of `grid_steps`, for several batches of cells: [(table, number of its first cell)]. #}
{% macro batches(tables) %}
{% for table, first in tables %}
{% if not loop.first %}
union all
{% endif %}
select * replace (cell + {{ first }} as cell) from {{ table }}
{% endfor %}
{% endmacro %}


{# One row per cell, the best first: by the mean RMSE of the folds, or without any by test RMSE.
   `automatic` lists the cells that learn a lambda. #}
{% macro tuning_table(final, folds, automatic) %}
with final_fits as (
    select
        cell,
        min(lambda_user) as lambda_user,
        min(lambda_item) as lambda_item,
        min(rmse) filter (where split = 'train') as train_rmse,
        min(rmse) filter (where split = 'test') as test_rmse
    from (
        {{ recsql.batches(final) | indent(8) }}
    )
    group by cell
),

validated as (
    select
        cell,
        avg(rmse) as cv_rmse
    from (
        {{ recsql.batches(folds or final) | indent(8) }}
    )
    where {{ "true" if folds else "false" }}
    group by cell
)

select
    final_fits.lambda_user,
    final_fits.lambda_item,
    validated.cv_rmse,
    final_fits.train_rmse,
    final_fits.test_rmse,
    list_contains(cast({{ automatic }} as integer[]), final_fits.cell) as automatic,
    final_fits.cell
from final_fits
left join validated on final_fits.cell = validated.cell
order by {{ recsql.rounded("validated.cv_rmse" if folds else "final_fits.test_rmse") }}, final_fits.cell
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
