{# Fails the model or operation. `code` is the error's stable identifier in docs/errors.md, and `message` gives the cause, the
   values and the remedy. The indentation of a `message` block is removed. #}
{% macro raise_error(code, message) %}
    {# No rollback drops these on an engine without transactions. #}
    {% for table in hubsat.get_cache('temporary tables').pop(model.unique_id, []) %}
        {% do adapter.execute('drop table if exists ' ~ table) %}
    {% endfor %}
    {% do exceptions.raise_compiler_error(hubsat.format_error(code, message)) %}
{% endmacro %}


{% macro format_error(code, message) %}
    {% set indentation = modules.re.match('\\n?( *)', message).group(1) %}
    {% do return('hubsat [' ~ code ~ '] in ' ~ model.name ~ ': ' ~ message | trim | replace('\n' ~ indentation, '\n')) %}
{% endmacro %}
