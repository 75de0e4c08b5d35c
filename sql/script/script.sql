{# The pipeline as statements, one table per step. `source` and `schema` are lists of name parts.

   Every result is first built under a scratch name. Only then does it replace the table of the
   last run, which the script knows for its own by a mark. #}
{% macro script(source, schema, options) %}
{% set at = recsql.dotted(schema) ~ "." %}
{% set prefix = at ~ "recsql_step_" %}
{% set results = {} %}
{% for name, result in recsql.table_results(recsql.dotted(source), prefix, options).items() %}
    {% do results.update({name: recsql.result_step(prefix ~ "new_" ~ name, result)}) %}
{% endfor %}

{% set statements = recsql.opening(schema) + recsql.ownership_checks(schema, results | list) %}
{% do statements.insert(0, recsql.preamble(options) ~ "\n" ~ statements.pop(0)) %}
{% for step in recsql.plan(results.values() | list) %}
    {% do statements.extend(recsql.explained(step.about, recsql.build_table(step.name, recsql.select_of(step)))) %}
    {% for name in step.frees %}
        {% do statements.append("drop table " ~ name) %}
    {% endfor %}
{% endfor %}
{% for name, step in results.items() %}
    {% set published = recsql.publish(step.name, at ~ name) + ["drop table if exists " ~ step.name] %}
    {% do statements.extend(recsql.explained("Publish " ~ name ~ ".", published)) %}
{% endfor %}
{% do return(statements + recsql.closing()) %}
{% endmacro %}


{% macro dotted(parts) -%}
{% for part in parts %}{{ "." if not loop.first }}{{ recsql.quoted(part) }}{% endfor %}
{%- endmacro %}


{% macro explained(about, statements) %}
{% do return(["-- " ~ about ~ "\n" ~ statements[0]] + statements[1:]) %}
{% endmacro %}


{% macro preamble(options) %}
-- recsql for {{ recsql.engine() }}: prediction = global mean + user bias + item bias.
-- Split by {{ options.by }}, test size {{ options.test_size }}, seed {{ options.seed }}.
-- Lambdas {{ options.lambda_user }} (users) and {{ options.lambda_item }} (items), {{ options.iterations }} iterations.
-- It only reads the source. Run it again to refresh the results, and stop at the first error.
{% endmacro %}
