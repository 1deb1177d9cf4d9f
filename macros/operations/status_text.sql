{# Returns the output of the operation status: one line for each table, in aligned columns. #}
{% macro get_status_text() %}
    {% set lines = [['model', 'kind', 'rows', 'last load (UTC)', 'inserted', 'load id', 'note']] %}
    {% for node in hubsat.list_declaring_nodes() if hubsat.is_loader(node) or hubsat.get_declaration(node).kind in ['pit', 'bridge'] %}
        {% set relation, table = hubsat.find_built_relation(node), hubsat.list_stored_tables(node) | rejectattr('part') | first %}
        {% set row_count = hubsat.fetch_row_count(relation) if table else '' %}
        {% set last_entry = hubsat.fetch_last_load(table.loads) if table and table.loads else {} %}
        {% set last_load = hubsat.fetch_loads(table, limit=1) | first if table and table.loads %}
        {% if not relation %}
            {% set note = 'not built' %}
        {% elif not table %}
            {% set note = 'view' %}
        {% elif not hubsat.is_loader(node) %}
            {% set note = '' %}
        {% elif row_count and not last_entry.declaration %}
            {% set note = 'not adopted' %}
        {% elif last_entry and row_count < last_entry.table_rows %}
            {% set note = 'has lost rows' %}
        {% elif last_load and last_entry.operation %}
            {% set note = 'then ' ~ last_entry.operation %}
        {% else %}
            {% set note = last_entry.operation or '' %}
        {% endif %}
        {% do lines.append([node.name, hubsat.get_declaration(node).kind, row_count]
            + ([last_load.started[:19], last_load.inserted, last_load.id] if last_load else [''] * 3) + [note]) %}
    {% endfor %}
    {% set padded_columns = [] %}
    {% for cells in zip(*lines) %}
        {% set width = cells | map('string') | map('length') | max %}
        {% set cell_format = ('%' if cells[0] in ['rows', 'inserted'] else '%-') ~ width ~ 's\n' %}
        {% do padded_columns.append((cell_format * cells | length % cells).splitlines()) %}
    {% endfor %}
    {% do return(modules.re.sub('(?m) +$', '', zip(*padded_columns) | map('join', '  ') | join('\n'))) %}
{% endmacro %}
