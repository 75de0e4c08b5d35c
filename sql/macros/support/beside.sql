{# Each row of `rows`, once for each row of `others` that has the same `on` columns.
   columns: {name: the column of `others` that it takes}. #}
{% macro beside(rows, others, on, columns) %}
select
    own.*,
    {% for name, column in columns.items() %}
    others.{{ column }}{{ " as " ~ name if name != column }}{{ "," if not loop.last }}
    {% endfor %}
from {{ rows }} as own
inner join {{ others }} as others on {% for column in on %}{{ " and " if not loop.first }}own.{{ column }} = others.{{ column }}{% endfor %}

{% endmacro %}


{% macro beside_step(name, about, prefix, rows, others, on, columns) %}
{% do return(recsql.step(name, about, recsql.beside, [rows, others], inline=true, on=on, columns=columns)) %}
{% endmacro %}
