{# A stored number, date or boolean column keeps its type when a source provides it as text. #}

{% macro is_converted_from_text(column, source_column) %}
    {% do return(source_column and source_column.kind == 'text' and not column.key_definitions
        and hubsat.get_type_kind(column.type or 'unknown')
        in ['integer', 'decimal', 'float', 'boolean', 'date', 'timestamp', 'timestamptz']) %}
{% endmacro %}


{# Returns `relation_columns`, the (relation, column) pairs that determine a type, without those whose text is converted to the type of
   `stored_column`. #}
{% macro exclude_converted_text(relation_columns, stored_column) %}
    {% do return(relation_columns | rejectattr('1.kind', 'eq', 'text') | list
        if stored_column and hubsat.is_converted_from_text(stored_column, {'kind': 'text'}) else relation_columns) %}
{% endmacro %}


{# Sets the final type of each of `columns` that one of `sources` has as text, and replaces that source's `reads` with conversions. A source
   has `name`, `rows`, `source_type` and `reads`. `filter` is the loader's `where`. Runs no query if there is no such column. #}
{% macro convert_text_columns(table, columns, sources, filter=none) %}
    {% set text_columns = {} %}
    {% for source in sources if 'text' in source.reads.values() | map(attribute='kind') %}
        {% for column in columns if column['kind'] != 'text' and source.reads.get(column['name'], {}).get('kind') == 'text'
            and column['name'] in table.stored_by_name and hubsat.is_converted_from_text(column, source.reads[column.name]) %}
            {% do text_columns.update({column.name: column}) %}
        {% endfor %}
    {% endfor %}
    {% do hubsat.apply_text_conversions(table, text_columns, sources, filter) if text_columns %}
{% endmacro %}


{# The conversions of convert_text_columns. `text_columns` is {name: column} for the columns that a source has as text. #}
{% macro apply_text_conversions(table, text_columns, sources, filter) %}
    {% set columns, value_counts = text_columns.values() | list, {} %}
    {% for column in columns %}
        {% do value_counts.update({column.name: 'count(' ~ table.stored_by_name[column.name].sql ~ ')'}) %}
    {% endfor %}
    {% for name, value_count in hubsat.fetch_aggregates(value_counts, table.target).items() if not value_count %}
        {% do hubsat.set_column_type(text_columns[name], hubsat.get_text_type()) %}
    {% endfor %}
    {% for source in sources %}
        {# The rows of a multi-source satellite come from its source satellites, which are not loaded yet. #}
        {% for satellite in source.satellites or [] %}
            {% do hubsat.fit_types_to_text(columns, satellite.sources[0], satellite.where) %}
        {% endfor %}
        {% do hubsat.fit_types_to_text(columns, source, filter) %}
    {% endfor %}
    {% for source in sources %}
        {% for column in columns if hubsat.is_converted_from_text(column, source.reads.get(column.name)) %}
            {% do source.reads.update({column.name: hubsat.get_converted_column(source.reads[column.name], column.type, source, filter)}) %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{% macro set_column_type(column, type) %}{% do column.update(type=type, kind=hubsat.get_type_kind(type)) %}{% endmacro %}


{# Returns {name: value} for `aggregates`, which is {name: SQL}. Batches them to stay within the engines' limits on a select list. #}
{% macro fetch_aggregates(aggregates, rows) %}
    {% set values = {} %}
    {% for names in aggregates | batch(50) %}
        {% set select_list = [] %}
        {% for name in names %}
            {% do select_list.append(aggregates[name] ~ ' as value_' ~ loop.index) %}
        {% endfor %}
        {% do values.update(dict(zip(names, hubsat.fetch_rows('select ' ~ select_list | join(', ') ~ ' from ' ~ rows,
            in_transaction=false)[0]))) %}
    {% endfor %}
    {% do return(values) %}
{% endmacro %}


{# Widens each column whose type does not hold the source's text. If no type does, the column becomes text or the load fails. #}
{% macro fit_types_to_text(columns, source, filter) %}
    {% if not source.rows or source.is_ephemeral or (source.relation and source.relation.is_cte) %}
        {% do return(none) %}
    {% endif %}
    {% set rows, invalid_counts = source.rows ~ (' where ' ~ hubsat.parenthesize_user_sql(filter) if filter else ''), {} %}
    {% for column in columns if hubsat.is_converted_from_text(column, source.reads.get(column.name)) %}
        {% set invalid_text = hubsat.get_invalid_text(source.reads[column.name], column.type, source) %}
        {% do invalid_counts.update({column.name: 'count(' ~ invalid_text ~ ')'}) %}
    {% endfor %}
    {% set invalid_counts, errors = hubsat.fetch_aggregates(invalid_counts, rows), [] %}
    {% for column in columns if invalid_counts.get(column.name) %}
        {% set source_column = source.reads[column.name] %}
        {% set type = hubsat.fetch_wider_type(source_column, column.type, rows) %}
        {% set query %}
            select invalid_text, sum(count(*)) over () as invalid_count
            from (select {{ hubsat.get_invalid_text(source_column, type, source) }} as invalid_text from {{ rows }}) as texts
            where invalid_text is not null
            group by invalid_text
            order by invalid_text
            limit 5
        {% endset %}
        {% set examples = hubsat.fetch_rows(query, in_transaction=false) | list %}
        {% if not examples or hubsat.is_model_listed('allow_type_change') %}
            {% do hubsat.set_column_type(column, hubsat.get_text_type() if examples else type) %}
        {% else %}
            {% do errors.append({'column': column, 'row_count': examples[0][1] | int, 'examples': examples | map('first') | list}) %}
        {% endif %}
    {% endfor %}
    {% do hubsat.raise_invalid_value_error(source.name, errors) if errors and not hubsat.is_compile_only() %}
{% endmacro %}


{# Returns SQL for the text of `source_column` if it is not blank and `type` does not hold it, or else NULL. #}
{% macro get_invalid_text(source_column, type, source) %}
    {% set text = hubsat.get_trimmed_text(source_column) %}
    {% do return('case when not (' ~ hubsat.get_text_conversion(text, type, source.source_type.timezone).is_valid ~ ') then ' ~ text
        ~ ' end') %}
{% endmacro %}


{# Returns the type that holds every value of `type` and as many text values of `source_column` as possible. It may be `type` itself. #}
{% macro fetch_wider_type(source_column, type, rows) %}
    {% set kind, text = hubsat.get_type_kind(type), hubsat.get_trimmed_text(source_column) %}
    {% if kind == 'float' %}
        {% do return(hubsat.get_primitive('get_types')().float[0]) %}
    {% elif kind in ['date', 'timestamp'] and type | lower != hubsat.get_capabilities()['nanosecond_type'] %}
        {% do return(hubsat.get_timestamp_type()) %}
    {% elif kind not in ['integer', 'decimal'] %}
        {% do return(type) %}
    {% endif %}
    {% set digit_counts = {} %}
    {% for name, digits in {
        'integer': 'regexp_replace(replace(' ~ text ~ ", '-', ''), '[.].*', '')",
        'fraction': "regexp_replace(regexp_replace(" ~ text ~ ", '^[^.]*[.]?', ''), '0+$', '')",
    }.items() %}
        {% do digit_counts.update({name: 'coalesce(max(case when '
            ~ hubsat.get_primitive('get_regex_condition')(text, hubsat.get_decimal_pattern())
            ~ ' then length(' ~ digits ~ ') end), 0)'}) %}
    {% endfor %}
    {% set integer_digits, fraction_digits = hubsat.fetch_aggregates(digit_counts, rows).values() | map('int') %}
    {% do return(hubsat.get_primitive('get_wider_numeric_type')([type,
        'decimal(' ~ (integer_digits + fraction_digits) ~ ',' ~ fraction_digits ~ ')']) or type) %}
{% endmacro %}


{# Returns `source_column` converted to `type`. The source may change after validation, so the SQL also raises an error on invalid text. #}
{% macro get_converted_column(source_column, type, source, filter) %}
    {% set text = hubsat.get_trimmed_text(source_column) %}
    {% set conversion = hubsat.get_text_conversion(text, type, source.source_type.timezone) %}
    {% set message = hubsat.get_string_literal('hubsat [invalid_value]: ' ~ source_column.name ~ ' is stored as ' ~ type
        ~ ', which does not hold ') %}
    {% set sql -%}
        case
            when {{ conversion.is_valid }} then {{ conversion.value }}
            when {{ text }} is not null{{ ' and ' ~ hubsat.parenthesize_user_sql(filter) if filter }}
            then {{ hubsat.get_primitive('get_error_expression')(message ~ ' || ' ~ text, type) }}
        end
    {%- endset %}
    {% do return(dict(source_column, sql=sql, type=type, kind=hubsat.get_type_kind(type))) %}
{% endmacro %}


{% macro raise_invalid_value_error(source_name, errors) %}
    {% set message %}
        {{ source_name }} has text that does not convert to the stored type:
        {%- for error in errors %}
          - Column '{{ error.column.name }}' ({{ error.column.type | lower }}): {{ error.row_count }} invalid row(s), such as
            {{- " '" ~ error.examples | map('truncate', 60, true) | join("', '") }}'
        {%- endfor %}
        Valid text is blank, a decimal literal without leading zeros, an ISO 8601 date or timestamp, or a boolean.
        Do one of the following:
          - Correct the values in the source, or convert them in the columns argument of the stage, as with nullif(<column>, 'N/A').
          - Store these columns as text from now on: --vars '{hubsat_allow_type_change: [{{ model.name }}]}'
    {% endset %}
    {% do hubsat.raise_error('invalid_value', message) %}
{% endmacro %}
