{# The end of an iteration: the noise, and the lambdas of the next (empirical Bayes). One row.

       noise       = sum of squared errors / max(N - df_user - df_item, 1)
       lambda_user = noise * df_user / sum(b_user^2), within 0.1 to 1000, and lambda_item likewise

   b_user is recentered, so sum(b_user^2) is here `spread_user`. A lambda that was given stays. #}
{% macro next_fit(recentering, options, cells) %}
with estimates as (
    select
        *,
        greatest(squared_errors, 0) / greatest(n_ratings - df_user - df_item, 1) as noise,
        squares_user + shift * (n_users * shift + 2 * sum_b_user) as spread_user,
        squares_item + shift * (n_items * shift - 2 * sum_b_item) as spread_item
    from {{ recentering }}
)

select
    {% for side in ["user", "item"] %}
    {% if options["lambda_" ~ side] == "auto" %}
    case
        when noise * df_{{ side }} >= 1000 * spread_{{ side }} then 1000
        else greatest(noise * df_{{ side }} / spread_{{ side }}, 0.1)
    end as lambda_{{ side }},
    {% else %}
    lambda_{{ side }},
    {% endif %}
    {% endfor %}
    {% for cell in cells %}
    shift{{ cell }},
    {% endfor %}
    noise,
    global_mean,
    n_ratings,
    n_users,
    n_items
from estimates
{% endmacro %}
