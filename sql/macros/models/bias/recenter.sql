{# Step 3 of an iteration: all user biases go up by `shift`, and all item biases down. #}

{# One row: the sums over one side's biases that the shift and the next lambdas need.
   df = sum(n / (n + lambda)) counts the side's effective parameters.
   An item's squared errors are squares - 2 * bias * rest + n * bias^2, where rest = bias * (n + lambda). #}
{% macro bias_sums(biases, fit, side, cells) %}
select
    {% for cell in cells %}
    sum(biases.bias{{ cell }}) as sum_b_{{ side }}{{ cell }},
    {% endfor %}
    {% if side == "item" %}
    sum(biases.squares - biases.bias * biases.bias * (biases.n_ratings + 2 * fit.lambda_item)) as squared_errors,
    {% endif %}
    sum(biases.bias * biases.bias) as squares_{{ side }},
    sum(biases.n_ratings / (biases.n_ratings + fit.lambda_{{ side }})) as df_{{ side }},
    count(*) as n_{{ side }}s
from {{ biases }} as biases
cross join {{ fit }} as fit
{% endmacro %}


{# shift = (lambda_item * sum(b_item) - lambda_user * sum(b_user)) / (lambda_user * users + lambda_item * items).
   One row, with all that it was made from. The 1e-300 makes it 0 where both lambdas are. #}
{% macro recentering(user_sums, item_sums, fit, cells, recenter) %}
select
    user_sums.*,
    item_sums.*,
    {% for cell in cells %}
    {% if recenter %}
    (fit.lambda_item{{ cell }} * item_sums.sum_b_item{{ cell }} - fit.lambda_user{{ cell }} * user_sums.sum_b_user{{ cell }})
    / (fit.lambda_user{{ cell }} * user_sums.n_users + fit.lambda_item{{ cell }} * item_sums.n_items + 1e-300) as shift{{ cell }},
    {% else %}
    {{ recsql.as_double(0) }} as shift{{ cell }},
    {% endif %}
    {% endfor %}
    fit.lambda_user,
    fit.lambda_item,
    fit.global_mean,
    fit.n_ratings
from {{ user_sums }} as user_sums
cross join {{ item_sums }} as item_sums
cross join {{ fit }} as fit
{% endmacro %}


{# One row per user or item. #}
{% macro recentered(biases, fit, side, cells) %}
select
    biases.{{ side }}_id,
    {% for cell in cells %}
    biases.bias{{ cell }} {{ "+" if side == "user" else "-" }} fit.shift{{ cell }} as bias{{ cell }},
    {% endfor %}
    biases.n_ratings
from {{ biases }} as biases
cross join {{ fit }} as fit
{% endmacro %}
