{# For Iceberg tables. A timestamp without a precision would round to milliseconds. #}
{% macro trino__get_types() %}
    {% do return({
        'text': ['varchar', 'char'],
        'integer': ['bigint', 'integer', 'smallint', 'tinyint'],
        'decimal': ['decimal'],
        'float': ['double', 'real'],
        'boolean': ['boolean'],
        'date': ['date'],
        'timestamp': ['timestamp(6)', 'timestamp'],
        'timestamptz': ['timestamp(6) with time zone', 'timestamp with time zone'],
        'uuid': ['uuid'],
        'binary': ['varbinary'],
    }) %}
{% endmacro %}


{# max_exists_column_count: Trino groups by every column of such rows, in generated code that exceeds Java's method size limit. #}
{% macro trino__get_capabilities() %}
    {% do return({
        'supports_transactions': false, 'supports_temporary_tables': false, 'supports_multiple_statements': false,
        'supports_primary_keys': false, 'materializes_ctes': false, 'is_distributed': true,
        'has_fast_deduplication': true, 'max_identifier_length': 128, 'time': 'timestamp(6)',
        'zoned_time': 'timestamp(6) with time zone', 'first_group_reference': '$1', 'max_exists_column_count': 100,
    }) %}
{% endmacro %}


{% macro trino__get_describe_sql(relation) %}describe {{ relation }}{% endmacro %}


{% macro trino__get_list_tables_sql(database, schema) -%}
    select table_schema, table_name, table_type
    from {{ hubsat.quote_identifier(database) }}.information_schema.tables
    where table_schema = {{ hubsat.get_string_literal(schema | lower) }}
{%- endmacro %}


{% macro trino__get_type_condition(value, names) %}
    {% do return('regexp_replace(typeof(' ~ value ~ "), '[(].*[)]') in ('" ~ names | join("', '") ~ "')") %}
{% endmacro %}


{% macro trino__get_storage_type(type, kind) %}
    {% if modules.re.search('\\b(row|map)\\(|^json$', type) %}
        {% set message %}
            Trino cannot cast a column of type {{ type }} to text.
            Derive json_format(cast(<column> as json)) in the columns argument of the stage.
        {% endset %}
        {% do hubsat.raise_error('unsupported_on_engine', message) %}
    {% endif %}
    {% do return(hubsat.default__get_storage_type(type, kind)) %}
{% endmacro %}


{# dbt-trino splits SQL at semicolons, and treats a backslash before a quote as an escape. #}
{% macro trino__get_string_literal(text) %}
    {% do return(('u&' if '\\' in text else '') ~ hubsat.default__get_string_literal(text | replace('\\', '\\005C'))) %}
{% endmacro %}


{% macro trino__get_binary_literal(hex) %}{% do return("x'" ~ hex ~ "'") %}{% endmacro %}


{% macro trino__fold_identifier(name) %}{% do return(name | lower) %}{% endmacro %}


{# Only `=` is used in a hash join. format() also has a text for NULL, and adding 0 gives a float's 0 and -0 the same text. #}
{% macro trino__get_null_safe_equality(left, right, column) %}
    {% set kind = column.get('kind') or (hubsat.get_type_kind(column.type) if column.get('type')) %}
    {% set text = "format('%s', " ~ {'binary': 'to_hex(?)', 'float': '? + 0', 'other': 'null'}.get(kind, '?') ~ ')' %}
    {% do return(text | replace('?', left) ~ ' = ' ~ text | replace('?', right) ~ ' and ' ~ left ~ ' is not distinct from ' ~ right) %}
{% endmacro %}


{% macro trino__get_least_or_greatest(function_name, values) -%}
    array_{{ 'min' if function_name == 'least' else 'max' }}(filter(array[{{ values | join(', ') }}], dv_value -> dv_value is not null))
{%- endmacro %}


{# Bytes have no cast to text, so a column of unknown type is never of that kind. #}
{% macro trino__get_canonical_text(value, kind, type) %}
    {% if kind != 'binary' %}
        {% do return(hubsat.get_java_canonical_text(value, kind, type, 'format')) %}
    {% endif %}
    {% do return('to_hex(' ~ value ~ ')' if type else value) %}
{% endmacro %}


{% macro trino__convert_to_uppercase(text) %}{% do return('upper(' ~ text ~ ')') %}{% endmacro %}


{% macro trino__get_digest(text, algorithm, type) %}
    {% set bytes = algorithm ~ '(to_utf8(' ~ text ~ '))' %}
    {% if type == 'hex' %}
        {% do return('lower(to_hex(' ~ bytes ~ '))') %}
    {% endif %}
    {% do return('cast(' ~ bytes ~ ' as uuid)' if type == 'uuid' else bytes) %}
{% endmacro %}


{% macro trino__get_array_literal(values) %}{% do return('array[' ~ values | join(', ') ~ ']') %}{% endmacro %}


{% macro trino__get_array_text(value, element, field) %}{% do return(hubsat.get_java_array_text(value, element, field)) %}{% endmacro %}


{% macro trino__aggregate_sorted_lines(text) %}
    {% do return('array_join(array_sort(array_distinct(array_agg(' ~ text ~ '))), chr(10))') %}
{% endmacro %}


{% macro trino__get_regex_condition(text, pattern) %}{% do return('regexp_like(' ~ text ~ ", '" ~ pattern ~ "')") %}{% endmacro %}


{# A sequence has at most 10,000 numbers. #}
{% macro trino__get_integer_series(first, last) %}
    {% set joins %}
        cross join unnest(sequence({{ first }}, {{ last }}, if({{ last }} < {{ first }}, -1, 10000))) as blocks (dv_block)
        cross join unnest(sequence(blocks.dv_block, least({{ last }}, blocks.dv_block + 9999))) as numbers (dv_number)
    {% endset %}
    {% do return(('numbers.dv_number', joins)) %}
{% endmacro %}


{% macro trino__get_error_expression(message, type) %}{% do return('cast(fail(' ~ message ~ ') as ' ~ type ~ ')') %}{% endmacro %}


{# A cast accepts neither the T of ISO 8601, nor yes and no. #}
{% macro trino__parse_text(text, type) %}
    {% set boolean_text = 'regexp_replace(regexp_replace(lower(trim(' ~ text ~ ")), '^(y|yes)$', 't'), '^(n|no)$', 'f')" %}
    {% do return('cast(' ~ (boolean_text if type == 'boolean' else 'regexp_replace(' ~ text ~ ", '^(.{10})T', '$1 ')") ~ ' as '
        ~ type ~ ')') %}
{% endmacro %}


{% macro trino__get_timestamp_text(value) %}{% do return(hubsat.cast_to_text(value)) %}{% endmacro %}


{% macro trino__convert_to_utc(zoned_timestamp) %}
    {% do return('cast(at_timezone(' ~ zoned_timestamp ~ ", 'UTC') as timestamp(6))") %}
{% endmacro %}


{% macro trino__convert_local_to_utc(local_timestamp, zone) %}
    {% do return(hubsat.convert_java_local_time(local_timestamp, zone, hubsat.convert_trino_timezone)) %}
{% endmacro %}


{% macro convert_trino_timezone(time, source, target) %}
    {% do return('cast(at_timezone(with_timezone(' ~ time ~ ', ' ~ source ~ '), ' ~ target ~ ') as timestamp(6))') %}
{% endmacro %}


{# No interval is finer than a millisecond, but a cast rounds a seventh digit up. #}
{% macro trino__add_time_unit(time, unit) %}
    {% do return('cast(cast(' ~ time ~ " as varchar) || '9' as timestamp(6))" if unit == 'microsecond'
        else 'date_add(' ~ hubsat.get_string_literal(unit) ~ ', 1, ' ~ time ~ ')') %}
{% endmacro %}


{% macro trino__get_checksum_value(column) %}
    {% if column.kind == 'binary' %}
        {% do return('to_hex(' ~ column.sql ~ ')') %}
    {% elif hubsat.get_element_type(column.type) %}
        {% do return('json_format(cast(cast(' ~ column.sql ~ ' as array(varchar)) as json))') %}
    {% endif %}
    {% do return(column.sql) %}
{% endmacro %}


{# An array literal has at most 254 elements. A sum of bigints would overflow. #}
{% macro trino__get_row_checksum(values) %}
    {% set arrays = [] %}
    {% for group in values | batch(200) %}
        {% do arrays.append('array[cast(' ~ group | join(' as varchar), cast(') ~ ' as varchar)]') %}
    {% endfor %}
    {% do return('cast(from_big_endian_64(xxhash64(to_utf8(json_format(cast(' ~ arrays | join(' || ')
        ~ ' as json))))) as decimal(20, 0))') %}
{% endmacro %}


{# Iceberg can increase the precision of a decimal at the same scale. #}
{% macro trino__get_alter_type_sql(relation, column, type, value) %}
    {% set is_widening = column.kind == 'decimal' and column.type.partition(',')[2] == type.partition(',')[2] %}
    {% do return('alter table ' ~ relation ~ ' alter column ' ~ column.sql ~ ' set data type ' ~ type if is_widening else none) %}
{% endmacro %}


{% macro trino__convert_hex_to_hash(hex, type) %}
    {% if type == 'hex' %}
        {% do return(hex) %}
    {% endif %}
    {% do return('from_hex(' ~ hex ~ ')' if type == 'binary' else 'cast(from_hex(' ~ hex ~ ') as uuid)') %}
{% endmacro %}
