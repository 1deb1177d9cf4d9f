{# Returns `sql` indented by its parentheses and clauses, so that templates need no whitespace control. It changes only whitespace, and
   none in the text that mark_verbatim has marked. #}
{% macro format_sql(sql) %}
    {% set generated_parts, verbatim_parts = [], [] %}
    {% for part in sql.split('/* verbatim */') %}
        {% set verbatim_sql, end_marker, generated_sql = ('', '', part) if loop.first else part.rpartition('/* end verbatim */') %}
        {% do verbatim_parts.append(verbatim_sql ~ end_marker) %}
        {% do generated_parts.append(generated_sql) %}
    {% endfor %}
    {% set parts = [] %}
    {% for part in hubsat.indent_sql(generated_parts | join('/* verbatim */')).split('/* verbatim */') %}
        {% do parts.append(verbatim_parts[loop.index0] ~ part) %}
    {% endfor %}
    {% do return(parts | join('/* verbatim */')) %}
{% endmacro %}


{% macro indent_sql(sql) %}
    {% set lines, frames = [], [{'depth': 0, 'hanging': 0}] %}
    {% set clauses = 'with|select|from|where|group by|having|window|order by|rows|limit|union|\\w+ join' %}
    {% set line_pattern = '(?m)^\\s*((?:(\\)|end\\b)|(' ~ clauses ~ ')\\b)?.*?)[ \\t]*$' %}
    {% set sql = modules.re.sub('(?m)^\\s*(where) (?=.*(?:\\(|case)$|.*\\n\\s*(?:and|or) )', '\\1\n', sql) %}
    {% set sql = modules.re.sub('(?m)^(\\s*\\w+ join \\w+) (on .*\\n\\s*and )', '\\1\n\\2', sql) %}
    {% set sql = modules.re.sub('(?m)^(\\s*select(?: distinct)?)\\s*\\n\\s*(\\S.*\\n\\s*from )', '\\1 \\2', sql) %}
    {% for line, closing_token, clause in modules.re.findall(line_pattern, sql) if line %}
        {% set frame = frames.pop() if closing_token else frames[-1] %}
        {% set depth = frame['depth'] - 1 if closing_token else frame['depth'] + (0 if clause else frame['hanging']) %}
        {% if clause %}
            {% do frame.update(hanging=0 if clause == 'with' else 1) %}
        {% endif %}
        {% if (line == 'case' or line.endswith('(') or line.endswith(' case') or line.endswith('(case')) and not line.startswith('--') %}
            {% do frames.append({'depth': depth + 1, 'hanging': 0}) %}
        {% endif %}
        {% do lines.append('    ' * depth ~ line ~ ('\n' if closing_token and not depth and not frames[0]['hanging'] else '')) %}
    {% endfor %}
    {% do return(lines | join('\n')) %}
{% endmacro %}
