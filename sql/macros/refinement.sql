{# The regularized biases. One iteration is a user step, an item step and a one-row summary.

   A cell is a pair of lambdas, each a number or "auto", and the `suffix` of its columns. A fit has
   one cell. A grid has many, which share each pass over the ratings.

   The steps hold the biases before recentering. The summary's `shift` is added to user biases and
   taken from item biases by whatever reads them next. #}

{% macro cell(lambda_user, lambda_item, suffix="") %}
{% do return({
    "lambda_user": lambda_user,
    "lambda_item": lambda_item,
    "automatic": "auto" in [lambda_user, lambda_item],
    "suffix": suffix,
}) %}
{% endmacro %}


{# The lambda of an iteration, given the summary `previous` of the one before. #}
{% macro lambda_of(cell, side) -%}
{% set given = cell["lambda_" ~ side] -%}
{{ "previous.next_lambda_" ~ side ~ cell.suffix if given == "auto" else recsql.as_double(given) }}
{%- endmacro %}


{# The summary before the first iteration. One row.
   The mean is kept within the ratings' range, so that equal ratings leave no rounding error. #}
{% macro starting_summary(ratings, cells) %}
select
    {% for cell in cells if cell.automatic %}
    {{ recsql.as_double(3) }} as next_lambda_user{{ cell.suffix }},
    {{ recsql.as_double(3) }} as next_lambda_item{{ cell.suffix }},
    {% endfor %}
    count(*) as n_ratings,
    min(rating) as lowest,
    max(rating) as highest,
    least(greatest(avg(rating), min(rating)), max(rating)) as global_mean
from {{ ratings }}
{% endmacro %}


{# Each rating beside the biases of its other side, joined in `ranges` of that side's ids if any. #}
{% macro beside_biases(ratings, side, other_biases, cells, ranges) %}
{% set other_id = "item_id" if side == "user" else "user_id" %}
{% for bounds in ranges or [none] %}
{% if not loop.first %}
union all
{% endif %}
select
    rated.{{ side }}_id,
    {% for cell in cells %}
    other.bias{{ cell.suffix }},
    {% endfor %}
    rated.rating
from {{ ratings }} as rated
inner join {{ other_biases }} as other on rated.{{ other_id }} = other.{{ other_id }}
{% if bounds %}
where other.{{ other_id }} between {{ bounds[0] }} and {{ bounds[1] }}
{% endif %}
{% endfor %}
{% endmacro %}


{# The update of either side:  bias = sum(rating - global_mean - other side's bias) / (n + lambda).
   One row per user or item. `other_biases` is none at the start, when they are all zero.
   `detailed` adds what only the last iteration needs. #}
{% macro update_biases(ratings, side, other_biases, previous, cells, shifted=false, detailed=false, ranges=none) %}
{% if other_biases %}
with paired as (
    {{ recsql.beside_biases(ratings, side, other_biases, cells, ranges) | indent }}
),

{% endif %}
{{ "" if other_biases else "with " }}sums as (
    select
        paired.{{ side }}_id,
        {% for cell in cells %}
        {% set rest = "paired.rating - previous.global_mean" ~ (" - paired.bias" ~ cell.suffix if other_biases else "") %}
        sum({{ rest }}) as total{{ cell.suffix }},
        {% if side == "item" and (detailed or cell.automatic) %}
        sum(
            ({{ rest }})
            * ({{ rest }})
        ) as squares{{ cell.suffix }},
        {% endif %}
        {% endfor %}
        {% if detailed %}
        sum(paired.rating) / count(*) as mean_rating,
        {% endif %}
        count(*) as n_ratings
    from {{ ratings ~ " as " if not other_biases else "" }}paired
    cross join {{ previous }} as previous
    group by paired.{{ side }}_id
)

select
    sums.{{ side }}_id,
    {% for cell in cells %}
    {% set total = "sums.total" ~ cell.suffix %}
    {{ "(" ~ total ~ " + sums.n_ratings * previous.shift" ~ cell.suffix ~ ")" if shifted else total }}
    / (sums.n_ratings + {{ recsql.lambda_of(cell, side) }}) as bias{{ cell.suffix }},
    {% if side == "item" and (detailed or cell.automatic) %}
    sums.squares{{ cell.suffix }},
    {% endif %}
    {% endfor %}
    {% if detailed %}
    sums.mean_rating,
    {% endif %}
    sums.n_ratings
from sums
{% if shifted or "auto" in cells | map(attribute="lambda_" ~ side) %}
cross join {{ previous }} as previous
{% endif %}
{% endmacro %}


{# `update_biases` in parts. Where a side has millions of numbered ids, `ranges` cuts them into
   spans that DuckDB can join and group by array index: {side: [(first, last), ...]}. #}
{% macro update_in_ranges(ratings, side, other_biases, previous, cells, shifted, detailed, ranges) %}
{% set other = ranges.get("item" if side == "user" else "user") %}
{% for first, last in ranges.get(side, []) %}
{% set part = "(select * from " ~ ratings ~ " where " ~ side ~ "_id between " ~ first ~ " and " ~ last ~ ")" %}
{{ "union all " if not loop.first }}(
    {{ recsql.update_biases(part, side, other_biases, previous, cells, shifted, detailed, other) | indent }}
)
{% else %}
{{ recsql.update_biases(ratings, side, other_biases, previous, cells, shifted, detailed, other) }}
{% endfor %}
{% endmacro %}


{# What the summary needs of one side. One row.
   `df` counts the side's effective parameters. `rss` is the residual sum of squares: with R an
   item's numerator, its share is squares - 2 * bias * R + n * bias^2, and R = bias * (n + lambda). #}
{% macro bias_sums(biases, side, previous, cells, detailed) %}
select
    {% for cell in cells %}
    {% set bias, lambda = "biases.bias" ~ cell.suffix, recsql.lambda_of(cell, side) %}
    sum({{ bias }}) as {{ side }}_total{{ cell.suffix }},
    {% if detailed or cell.automatic %}
    sum({{ bias }} * {{ bias }}) as {{ side }}_squares{{ cell.suffix }},
    sum(biases.n_ratings / (biases.n_ratings + {{ lambda }})) as {{ side }}_df{{ cell.suffix }},
    {% if side == "item" %}
    sum(
        biases.squares{{ cell.suffix }} - {{ bias }} * {{ bias }} * (biases.n_ratings + 2 * {{ lambda }})
    ) as rss{{ cell.suffix }},
    {% endif %}
    {% endif %}
    {% endfor %}
    count(*) as n_{{ side }}s
from {{ biases }} as biases
{% if "auto" in cells | map(attribute="lambda_" ~ side) %}
cross join {{ previous }} as previous
{% endif %}
{% endmacro %}


{# The end of an iteration. One row.
   shift: the exact minimum along the direction "all users up, all items down".
   noise: the variance that the model leaves.
   next_lambda: noise over the variance of the recentered biases (empirical Bayes), within 0.1 to 1000. #}
{% macro iteration_summary(user_biases, item_biases, previous, cells, recenter, detailed) %}
with user_sums as (
    {{ recsql.bias_sums(user_biases, "user", previous, cells, detailed) | indent }}
),

item_sums as (
    {{ recsql.bias_sums(item_biases, "item", previous, cells, detailed) | indent }}
),

balanced as (
    select
        {% for cell in cells %}
        {% set s = cell.suffix %}
        {% set lambda_user, lambda_item = recsql.lambda_of(cell, "user"), recsql.lambda_of(cell, "item") %}
        {% if recenter and (cell.lambda_user != 0 or cell.lambda_item != 0) %}
        ({{ lambda_item }} * item_sums.item_total{{ s }} - {{ lambda_user }} * user_sums.user_total{{ s }})
        / nullif({{ lambda_user }} * user_sums.n_users + {{ lambda_item }} * item_sums.n_items, 0) as shift{{ s }},
        {% else %}
        {{ recsql.as_double(0) }} as shift{{ s }},
        {% endif %}
        {% if detailed or cell.automatic %}
        {% for side in ["user", "item"] if cell["lambda_" ~ side] == "auto" %}
        {{ side }}_sums.{{ side }}_df{{ s }},
        {{ side }}_sums.{{ side }}_total{{ s }},
        {{ side }}_sums.{{ side }}_squares{{ s }},
        {% endfor %}
        {{ lambda_user }} as lambda_user{{ s }},
        {{ lambda_item }} as lambda_item{{ s }},
        greatest(item_sums.rss{{ s }}, 0)
        / greatest(previous.n_ratings - user_sums.user_df{{ s }} - item_sums.item_df{{ s }}, 1) as noise{{ s }},
        {% endif %}
        {% endfor %}
        user_sums.n_users,
        item_sums.n_items,
        previous.n_ratings,
        previous.global_mean
    from user_sums
    cross join item_sums
    cross join {{ previous }} as previous
)

select
    {% for cell in cells %}
    {% set s = cell.suffix %}
    shift{{ s }},
    {% if detailed or cell.automatic %}
    lambda_user{{ s }},
    lambda_item{{ s }},
    noise{{ s }},
    {% endif %}
    {% for side, sign in [("user", "+"), ("item", "-")] if cell["lambda_" ~ side] == "auto" %}
    {% set spread -%}
    {{ side }}_squares{{ s }} + shift{{ s }} * (n_{{ side }}s * shift{{ s }} {{ sign }} 2 * {{ side }}_total{{ s }})
    {%- endset %}
    case
        when 1000 * ({{ spread }}) <= noise{{ s }} * {{ side }}_df{{ s }} then 1000
        else greatest(noise{{ s }} * {{ side }}_df{{ s }} / ({{ spread }}), 0.1)
    end as next_lambda_{{ side }}{{ s }},
    {% endfor %}
    {% endfor %}
    n_users,
    n_items,
    n_ratings,
    global_mean
from balanced
{% endmacro %}


{% macro recentered(side, biases, summary, suffix="") -%}
{{ biases }}.bias{{ suffix }} {{ "+" if side == "user" else "-" }} {{ summary }}.shift{{ suffix }}
{%- endmacro %}


{# How far an iteration moved the recentered biases. One row: the root mean square. #}
{% macro bias_change(prefix, iteration) %}
with moves as (
    {% for side in ["user", "item"] %}
    {% if not loop.first %}
    union all
    {% endif %}
    {% if iteration == 1 %}
    select {{ recsql.recentered(side, "biases", "summary") }} as moved
    {% else %}
    select {{ recsql.recentered(side, "biases", "summary") }} - ({{ recsql.recentered(side, "earlier", "previous") }}) as moved
    {% endif %}
    from {{ prefix }}{{ side }}s_{{ iteration }} as biases
    {% if iteration > 1 %}
    inner join {{ prefix }}{{ side }}s_{{ iteration - 1 }} as earlier on biases.{{ side }}_id = earlier.{{ side }}_id
    cross join {{ prefix }}summary_{{ iteration - 1 }} as previous
    {% endif %}
    cross join {{ prefix }}summary_{{ iteration }} as summary
    {% endfor %}
)

select sqrt(avg(moved * moved)) as rms_change from moves
{% endmacro %}
