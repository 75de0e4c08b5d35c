{# The statement that moves a table's ratings from one scale to another. #}
{% macro rescale(table, given, stored) %}
update {{ table }}
set rating = {{ recsql.as_double(stored[0]) }}
    + (rating - {{ recsql.as_double(given[0]) }}) * {{ recsql.as_double(stored[1] - stored[0]) }} / {{ recsql.as_double(given[1] - given[0]) }}
{% endmacro %}


{# A column of titles as names of items: with the `year`, if the file has a column of them.
   A title such as 300 gets quotes, so that it is not taken for an id. #}
{% macro own_title(grid, at, year) -%}
{% set title = recsql.id_from("c" ~ at, grid.kinds[at], true) %}
case
    when c{{ at }} is null then null
    {% if year is not none %}
    when {{ title }} <> '' and not regexp_matches({{ title }}, '\(\d{4}\)$') and try_cast(c{{ year }} as integer) between 1000 and 9999
        then {{ title }} || ' (' || try_cast(c{{ year }} as integer) || ')'
    {% endif %}
    else regexp_replace({{ title }}, '^\d+$', '“\0”')
end
{%- endmacro %}


{# How many of the `names` are ids of the catalogue, and of those, how many have the same `title` there. #}
{% macro own_id_matches(names, at) %}
select
    count(*) as found,
    count(listed.title) as titled,
    count(*) filter (where {{ recsql.title_key("names.title") | indent }} = {{ recsql.title_key("listed.title") | indent }}) as agreeing
from {{ names }} as names
inner join {{ at }}items as listed on names.item_id = listed.item_id
{% endmacro %}
