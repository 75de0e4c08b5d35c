{# The end of an iteration: the noise, and the lambdas of the next (empirical Bayes). One row.

       noise       = sum of squared errors / max(N - df_user - df_item, 1)
       lambda_user = noise * df_user / sum(b_user^2), within 0.1 to 1000, and lambda_item likewise

   b_user is recentered, so sum(b_user^2) is here `spread_user`. Only the sides in `learned` get a new
   lambda. The further cells of a grid keep theirs. #}
{% macro next_fit(recentering, learned, cells) %}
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
    {% if side in learned %}
    case
        when noise * df_{{ side }} >= 1000 * spread_{{ side }} then 1000
        else greatest(noise * df_{{ side }} / spread_{{ side }}, 0.1)
    end as lambda_{{ side }},
    {% else %}
    lambda_{{ side }},
    {% endif %}
    {% endfor %}
    {% for cell in cells if cell %}
    lambda_user{{ cell }}, lambda_item{{ cell }}, shift{{ cell }},
    {% endfor %}
    shift,
    noise,
    global_mean,
    n_ratings,
    n_users,
    n_items
from estimates
{% endmacro %}
