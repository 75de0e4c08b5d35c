{# score = global mean + user bias + item bias, where an unseen user or item has bias 0.
   One row per row of `pairs`: (user_id, item_id, ...). #}
{% macro bias_scores(pairs, model, user_biases, item_biases, cells=[""]) %}
select
    pairs.*,
    fit.global_mean as mean_score,
    fit.global_mean + coalesce(users.plain_bias, 0) + coalesce(items.plain_bias, 0) as plain_score,
    {% for cell in cells %}
    fit.global_mean + coalesce(users.bias{{ cell }}, 0) + coalesce(items.bias{{ cell }}, 0) as regularized_score{{ cell }},
    {% endfor %}
    fit.global_mean,
    coalesce(users.plain_bias, 0) as plain_user_bias,
    coalesce(items.plain_bias, 0) as plain_item_bias,
    coalesce(users.bias, 0) as user_bias,
    coalesce(items.bias, 0) as item_bias,
    users.n_ratings as n_user_ratings,
    items.n_ratings as n_item_ratings,
    fit.scale_min,
    fit.scale_max
from {{ pairs }} as pairs
left join {{ user_biases }} as users on pairs.user_id = users.user_id
left join {{ item_biases }} as items on pairs.item_id = items.item_id
cross join {{ model }} as fit
{% endmacro %}


{# A bias model orders the items alike for everyone: by their `bias`. One row per item. #}
{% macro bias_merits(item_biases, model, bias) %}
select
    items.item_id,
    items.n_ratings,
    {{ recsql.rounded("items." ~ bias ~ " / nullif(fit.scale_max - fit.scale_min, 0)") if bias else 0 }} as merit
from {{ item_biases }} as items
{% if bias %}
cross join {{ model }} as fit
{% endif %}
{% endmacro %}
