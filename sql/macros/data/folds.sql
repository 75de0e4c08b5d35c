{# Each rating with the `fold` that holds it out, from 0, or -1 where none does.
   The training rows of a hash split cover only the top of the hash's range: `training` cuts that
   part evenly. A split that goes by time has one fold, the latest rows. #}
{% macro fold_ratings(hashed, by, test_size, folds, training=false) %}
{% set low = recsql.hash_threshold(test_size) if training and by in ["rating", "user"] else 0 %}
{% set timed = by in ["time", "latest"] %}
select
    hashed.user_id,
    hashed.item_id,
    hashed.rating,
    hashed.rated_at,
    {% if timed %}
    case when hashed.split = 'test' then 0 else -1 end as fold
    {% elif by == "within-user" %}
    case
        when count(*) over (partition by hashed.user_id) = 1 then -1
        else mod({{ recsql.place_within_user() }} + hashed.user_key, {{ folds }})
    end as fold
    {% else %}
    floor({{ recsql.as_double(folds) }} * (hashed.h - {{ low }}) / {{ recsql.prime() - low }}) as fold
    {% endif %}
{% if timed %}
from (
    {{ recsql.split_hashed(hashed, {"by": by, "test_size": test_size, "test_from": none}) | indent }}
) as hashed
{% else %}
from {{ hashed }} as hashed
{% endif %}
{% endmacro %}
