{# The pipeline as statements, one table per step. `source` and `schema` are lists of name parts.

   Every result is first built under a scratch name. Only then does it replace the table of the
   last run, which the script knows for its own by a mark. #}
{% macro script(source, schema, options) %}
{% set at = recsql.dotted(schema) ~ "." %}
{% set prefix = at ~ "recsql_step_" %}
{% set results = recsql.results(prefix, options) %}
{% set steps = recsql.split_steps(recsql.dotted(source), prefix, options)
    + recsql.side_fit_steps(prefix, "all", options)
    + recsql.side_fit_steps(prefix, "train", options) %}
{% for name, result in results.items() if "sql" in result %}
    {% do result.update({"table": prefix ~ name}) %}
    {% do steps.append(recsql.step(result.table, result.about, result.sql)) %}
{% endfor %}

{% set statements = recsql.opening(schema) + recsql.ownership_checks(schema, results | list) %}
{% do statements.insert(0, recsql.preamble(options) ~ "\n" ~ statements.pop(0)) %}
{% set standing = [] %}
{% for step in steps %}
    {% do statements.extend(recsql.explained(step.about, recsql.build_table(step.name, step.sql))) %}
    {% do standing.append(step.name) %}
    {% for name in step.frees %}
        {% do statements.append("drop table " ~ name) %}
        {% do standing.remove(name) %}
    {% endfor %}
{% endfor %}
{% for name, result in results.items() %}
    {% do statements.extend(recsql.explained("Publish " ~ name ~ ".", recsql.publish(result.table, at ~ name))) %}
{% endfor %}
{% set drops = [] %}
{% for name in standing %}
    {% do drops.append("drop table if exists " ~ name) %}
{% endfor %}
{% do return(statements + recsql.explained("Remove the scratch tables.", drops) + recsql.closing()) %}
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
