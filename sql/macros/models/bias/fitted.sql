{# What a finished fit holds. #}

{# One row: the root mean square of how far an iteration moved the biases. #}
{% macro bias_change(users, earlier_users, items, earlier_items) %}
with moves as (
    select users.bias - earlier.bias as moved
    from {{ users }} as users
    inner join {{ earlier_users }} as earlier on users.user_id = earlier.user_id
    union all
    select items.bias - earlier.bias as moved
    from {{ items }} as items
    inner join {{ earlier_items }} as earlier on items.item_id = earlier.item_id
)

select sqrt(avg(moved * moved)) as last_change from moves
{% endmacro %}


{# One row, or none where there was nothing to fit. The last iteration read `used` and left `ending`. #}
{% macro fitted_model(starting, used, ending, change, iterations) %}
select
    starting.global_mean,
    used.lambda_user,
    used.lambda_item,
    {{ iterations }} as iterations,
    moved.last_change,
    ending.noise,
    ending.n_ratings,
    ending.n_users,
    ending.n_items,
    starting.scale_min,
    starting.scale_max
from {{ starting }} as starting
cross join {{ used }} as used
cross join {{ ending }} as ending
cross join {{ change }} as moved
where starting.n_ratings > 0
{% endmacro %}


{# One row per user or item. #}
{% macro fitted_biases(biases, means, model, side) %}
select
    biases.{{ side }}_id,
    biases.n_ratings,
    means.mean_rating,
    means.mean_rating - fit.global_mean as plain_bias,
    biases.bias,
    sqrt(fit.noise / (biases.n_ratings + fit.lambda_{{ side }})) as std_error
from {{ biases }} as biases
inner join {{ means }} as means on biases.{{ side }}_id = means.{{ side }}_id
cross join {{ model }} as fit
{% endmacro %}


{# One row per item of `ratings`. One that the fit has not seen has bias 0. #}
{% macro biases_of_rated(ratings, item_biases) %}
select distinct
    rated.item_id,
    coalesce(items.bias, 0) as bias
from {{ ratings }} as rated
left join {{ item_biases }} as items on rated.item_id = items.item_id
{% endmacro %}
