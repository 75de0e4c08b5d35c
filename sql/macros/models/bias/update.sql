{# Steps 1 and 2 of an iteration: each side's biases, given the other's.

   ratings: (user_id, item_id, rating). fit: one row with the global mean and the lambdas.
   `cells` is [""] in a fit. A grid tries many lambdas in one pass, with a suffix for the columns of each. #}

{# b_user = sum(rating - mu - b_item) / (n_user + lambda_user). One row per user. #}
{% macro user_update(ratings, item_biases, fit, cells) %}
with sums as (
    select
        rated.user_id,
        {% for cell in cells %}
        sum(rated.rating - fit.global_mean - items.bias{{ cell }}) as rest{{ cell }},
        {% endfor %}
        count(*) as n_ratings
    from {{ ratings }} as rated
    inner join {{ item_biases }} as items on rated.item_id = items.item_id
    cross join {{ fit }} as fit
    group by rated.user_id
)

select
    sums.user_id,
    {% for cell in cells %}
    sums.rest{{ cell }} / (sums.n_ratings + fit.lambda_user{{ cell }}) as bias{{ cell }},
    {% endfor %}
    sums.n_ratings
from sums
cross join {{ fit }} as fit
{% endmacro %}


{# b_item = sum(rating - mu - b_user) / (n_item + lambda_item). One row per item.
   `squares` spares the noise a pass of its own over the ratings. #}
{% macro item_update(ratings, user_biases, fit, cells) %}
with sums as (
    select
        rated.item_id,
        {% for cell in cells %}
        sum(rated.rating - fit.global_mean - users.bias{{ cell }}) as rest{{ cell }},
        {% endfor %}
        sum((rated.rating - fit.global_mean - users.bias) * (rated.rating - fit.global_mean - users.bias)) as squares,
        count(*) as n_ratings
    from {{ ratings }} as rated
    inner join {{ user_biases }} as users on rated.user_id = users.user_id
    cross join {{ fit }} as fit
    group by rated.item_id
)

select
    sums.item_id,
    {% for cell in cells %}
    sums.rest{{ cell }} / (sums.n_ratings + fit.lambda_item{{ cell }}) as bias{{ cell }},
    {% endfor %}
    sums.squares,
    sums.n_ratings
from sums
cross join {{ fit }} as fit
{% endmacro %}
