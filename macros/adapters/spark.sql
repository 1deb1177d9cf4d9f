{# Spark's timestamp is an instant, and timestamp_ntz is the type without a time zone. #}
{% macro spark__get_types() %}
    {% do return({
        'text': ['string', 'varchar', 'char'],
        'integer': ['bigint', 'int', 'smallint', 'tinyint'],
        'decimal': ['decimal'],
        'float': ['double', 'float'],
        'boolean': ['boolean'],
        'date': ['date'],
        'timestamp': ['timestamp_ntz'],
        'timestamptz': ['timestamp'],
        'binary': ['binary'],
        'document': ['map', 'variant'],
    }) %}
{% endmacro %}


{# Outside ANSI mode, only try_cast writes a small decimal without an exponent. #}
{% macro spark__get_capabilities() %}
    {% do return({
        'supports_transactions': false, 'supports_temporary_tables': false, 'supports_multiple_statements': false,
        'supports_primary_keys': false, 'materializes_ctes': false, 'is_distributed': true,
        'has_uuid': false, 'inserts_all_columns': true, 'has_fast_deduplication': true, 'max_identifier_length': 128, 'quote': '`',
        'text': 'string', 'text_cast': 'try_cast', 'time': 'timestamp_ntz', 'zoned_time': 'timestamp_ltz', 'first_group_reference': '$1',
        'infers_from_filters': true,
    }) %}
{% endmacro %}


{% macro spark__get_describe_sql(relation) %}describe query select * from {{ relation }}{% endmacro %}


{% macro spark__get_list_tables_sql(database, schema) -%}
    {{ 'show tables in ' ~ hubsat.quote_identifier(schema) if adapter.check_schema_exists(database, schema)
        else "select '', '', '' where false" }}
{%- endmacro %}


{# Spark would substitute a variable for ${name}, even inside quotes. #}
{% macro spark__get_string_literal(text) %}
    {% do return("'" ~ text | replace('\\', '\\\\') | replace("'", "\\'") | replace('${', '\\u0024{') ~ "'") %}
{% endmacro %}


{% macro spark__add_optimization_barrier(condition) %}{% do return('(' ~ condition ~ ' = (spark_partition_id() >= 0))') %}{% endmacro %}


{% macro spark__get_binary_literal(hex) %}{% do return("x'" ~ hex ~ "'") %}{% endmacro %}


{% macro spark__get_canonical_text(value, kind, type) %}
    {% do return('hex(' ~ value ~ ')' if kind == 'binary' else hubsat.get_java_canonical_text(value, kind, type, 'format_string')) %}
{% endmacro %}


{# upper() expands some letters (ß to SS). Text that may contain one of those is converted character by character. #}
{% macro spark__convert_to_uppercase(text) -%}
    {%- set letters = hubsat.get_special_casing_characters() -%}
    case
        when {{ text }} not rlike '{{ letters.pattern }}' then upper({{ text }})
        else array_join(transform(split({{ text }}, ''), dv_letter -> case
            when length(upper(dv_letter)) = 1 and dv_letter not rlike '[{{ letters.kept }}]' then upper(dv_letter)
            else translate(dv_letter, '{{ letters.small }}', '{{ letters.capital }}')
        end), '')
    end
{%- endmacro %}


{% macro spark__get_digest(text, algorithm, type) %}
    {% set hex = 'md5(' ~ text ~ ')' if algorithm == 'md5' else 'sha2(' ~ text ~ ', 256)' %}
    {% do return(hex if type == 'hex' else 'unhex(' ~ hex ~ ')') %}
{% endmacro %}


{% macro spark__get_array_literal(values) %}{% do return('array(' ~ values | join(', ') ~ ')') %}{% endmacro %}


{% macro spark__get_array_text(value, element, field) %}{% do return(hubsat.get_java_array_text(value, element, field)) %}{% endmacro %}


{% macro spark__aggregate_sorted_lines(text) %}{% do return('array_join(array_sort(collect_set(' ~ text ~ ')), chr(10))') %}{% endmacro %}


{% macro spark__get_regex_condition(text, pattern) %}{% do return(text ~ " rlike '" ~ pattern ~ "'") %}{% endmacro %}


{% macro spark__get_integer_series(first, last) %}{% do return(('explode(sequence(' ~ first ~ ', ' ~ last ~ '))', '')) %}{% endmacro %}


{% macro spark__get_error_expression(message, type) %}{% do return('cast(raise_error(' ~ message ~ ') as ' ~ type ~ ')') %}{% endmacro %}


{# Outside ANSI mode, a failed cast returns NULL. A cast accepts no time zone after a time without seconds. #}
{% macro spark__parse_text(text, type) %}
    {% set text = 'regexp_replace(' ~ text ~ ", '^(.{13}:..)([Z+-])', '$1:00$2')" if type == 'timestamp_ltz' else text %}
    {% do return(hubsat.bind_lambda_value('dv_text', text, 'coalesce(try_cast(dv_text as ' ~ type
        ~ "), if(dv_text is null, null, raise_error('hubsat [invalid_value]: ' || dv_text || ' is not a valid " ~ type ~ ".')))")) %}
{% endmacro %}


{# A cast would omit the time zone. #}
{% macro spark__get_timestamp_text(value) -%}
    {%- set pattern = 'yyyy-MM-dd HH:mm:ss.SSSSSS' -%}
    nullif(btrim(to_json(array({{ value }}),
        map('timestampFormat', '{{ pattern }}XXXXX', 'timestampNTZFormat', '{{ pattern }}')), '["]'), 'null')
{%- endmacro %}


{% macro spark__convert_to_utc(zoned_timestamp) %}
    {% do return("(timestamp_ntz '1970-01-01' + interval '0.000001' second * unix_micros(" ~ zoned_timestamp ~ '))') %}
{% endmacro %}


{% macro spark__convert_local_to_utc(local_timestamp, zone) %}
    {% do return(hubsat.convert_java_local_time(local_timestamp, zone, hubsat.convert_spark_timezone)) %}
{% endmacro %}


{% macro convert_spark_timezone(time, source, target) %}
    {% do return('convert_timezone(' ~ source ~ ', ' ~ target ~ ', ' ~ time ~ ')') %}
{% endmacro %}


{# xxhash64 rejects a map, and skips a NULL in an array. #}
{% macro spark__get_checksum_value(column) %}
    {% set text = hubsat.cast_to_text(column.sql) %}
    {% if column.kind in ['document', none] %}
        {% do return(text) %}
    {% endif %}
    {% do return('struct(' ~ column.sql ~ ', ' ~ text ~ ')' if column.kind == 'other' else column.sql) %}
{% endmacro %}


{# xxhash64 skips a NULL argument. A sum of bigints would overflow. #}
{% macro spark__get_row_checksum(values) %}
    {% do return('cast(xxhash64(' ~ values | join(', ') ~ ', isnull(' ~ values | join('), isnull(') ~ ')) as decimal(20, 0))') %}
{% endmacro %}


{# Spark 3 would make a model with no file_format a Hive text table, which supports neither line breaks nor timestamp_ntz.
   Constraint propagation takes many minutes to plan the comparison of a dozen columns. #}
{% macro spark__get_begin_load_statements(relation) %}
    {% do return(['set spark.sql.legacy.createHiveTableByDefault = false', 'set spark.sql.constraintPropagation.enabled = false']) %}
{% endmacro %}


{% macro spark__get_delete_statements(relation, condition, swap_relation) %}
    {% do return(hubsat.get_spark_overwrite_statements(relation, 'select * from ' ~ relation ~ ' where not coalesce(' ~ condition
        ~ ', false)', swap_relation)) %}
{% endmacro %}


{% macro spark__get_clear_last_column_statements(relation, columns, swap_relation) %}
    {% set select = 'select ' ~ columns[:-1] | join(', ') ~ ', cast(null as string) as ' ~ columns[-1] ~ ' from ' ~ relation %}
    {% do return(hubsat.get_spark_overwrite_statements(relation, select, swap_relation)) %}
{% endmacro %}


{# Returns the statements that replace the rows of `relation` with `select`. A file-based table can only be overwritten, and not while it
   is being read. #}
{% macro get_spark_overwrite_statements(relation, select, swap_relation) %}
    {% do return(['create table ' ~ swap_relation ~ ' as ' ~ select] + hubsat.spark__get_refill_statements(relation, swap_relation)) %}
{% endmacro %}


{% macro spark__get_refill_statements(relation, swap_relation) %}
    {% do return(['insert overwrite ' ~ relation ~ ' select * from ' ~ swap_relation, 'drop table ' ~ swap_relation]) %}
{% endmacro %}


{% macro spark__get_alter_type_sql(relation, column, type, value) %}{% do return(none) %}{% endmacro %}


{% macro spark__get_update_restriction() %}
    {% set format = config.get('file_format') or 'parquet' %}
    {% do return('Spark cannot update ' ~ format ~ ' files' if format not in ['delta', 'hudi', 'iceberg'] else none) %}
{% endmacro %}
