{# The default primitives, which most engines share. A dialect must define get_types, get_describe_sql, get_canonical_text,
   convert_to_uppercase, get_digest, get_binary_literal, get_array_text, get_regex_condition, get_integer_series, get_error_expression and
   get_row_checksum. A primitive whose name ends in `_sql` returns one statement with no semicolon,
   and one whose name ends in `_statements` returns a list of statements. #}

{# Returns the engine's types by kind. The first of each kind is the one that hubsat casts to. #}
{% macro default__get_types() %}
    {% do hubsat.raise_unsupported_adapter_error('default') %}
{% endmacro %}


{# Returns the engine's capabilities and type names. A dialect returns the entries that differ from these.
   supports_transactions          without them, a load writes its metadata first, and the next load repairs a failed one
   supports_temporary_tables      without them, a load's temporary tables are ordinary tables in its target's schema
   supports_multiple_statements   one request may have several statements
   supports_named_windows         it accepts `window <name> as (...)`
   supports_primary_keys          `create table` accepts a primary key
   materializes_ctes              it accepts `as [not] materialized`, and evaluates a shared CTE once
   is_distributed                 a scan has a high fixed cost, and a join on skewed keys is slow
   inserts_all_columns            dbt's insert names every column of the table
   has_fast_deduplication         selecting the first row of each key costs no more than testing for duplicate keys
   infers_from_filters            its planning time doubles with each column that a filter names
   max_exists_column_count        the most columns in rows that an `exists` with an inequality tests, or none
   nanosecond_type                a timestamp type without a zone and with nine fractional digits, or none
   first_group_reference          the backreference to group 1 in regexp_replace
   bool_and, bool_or              the names of the aggregates that are true if every, or any, value is #}
{% macro default__get_capabilities() %}
    {% do return({
        'supports_transactions': true, 'supports_temporary_tables': true, 'supports_multiple_statements': true,
        'supports_named_windows': true, 'supports_primary_keys': true, 'materializes_ctes': true, 'is_distributed': false, 'has_uuid': true,
        'inserts_all_columns': false, 'has_fast_deduplication': false, 'infers_from_filters': false,
        'max_identifier_length': 255, 'max_column_count': none, 'max_exists_column_count': none,
        'quote': '"', 'text': 'varchar', 'text_cast': 'cast', 'time': 'timestamp', 'zoned_time': 'timestamptz',
        'nanosecond_type': none, 'first_group_reference': '\\1', 'bool_and': 'bool_and', 'bool_or': 'bool_or',
    }) %}
{% endmacro %}


{# Returns a query for the name and type of each column. #}
{% macro default__get_describe_sql(relation) %}{% do hubsat.default__get_types() %}{% endmacro %}


{# Returns a query whose second column has the table names of `schema`. An optional third has the table type, such as 'BASE TABLE'. #}
{% macro default__get_list_tables_sql(database, schema) -%}
    select table_schema, table_name, table_type
    from information_schema.tables
    where lower(table_catalog) = lower({{ hubsat.get_string_literal(database) }})
        and lower(table_schema) = lower({{ hubsat.get_string_literal(schema) }})
{%- endmacro %}


{% macro default__get_type_name(value) %}{% do return('typeof(' ~ value ~ ')') %}{% endmacro %}


{% macro default__get_type_condition(value, names) %}
    {% do return("lower(split_part(typeof(" ~ value ~ "), '(', 1)) in ('" ~ names | join("', '") ~ "')") %}
{% endmacro %}


{# Returns the type in which a column of `type` is stored. #}
{% macro default__get_storage_type(type, kind) %}
    {% do return(hubsat.get_primitive('get_types')()[kind][0] if kind in ['text', 'integer', 'timestamp', 'timestamptz'] else type) %}
{% endmacro %}


{# Returns the numeric type that can represent every value of `types`, or none. #}
{% macro default__get_wider_numeric_type(types) %}
    {% set integer_digits, scales = [], [] %}
    {% for type in types %}
        {% set digits = modules.re.findall('\\d+', type) | map('int') | list or [39 if 'huge' in type | lower else 20, 0] %}
        {% do integer_digits.append(digits[0] - digits[1]) %}
        {% do scales.append(digits[1]) %}
    {% endfor %}
    {% set precision = integer_digits | max + scales | max %}
    {% do return('decimal(' ~ precision ~ ',' ~ scales | max ~ ')' if precision <= 38 else none) %}
{% endmacro %}


{% macro default__get_string_literal(text) %}{% do return("'" ~ text | replace("'", "''") ~ "'") %}{% endmacro %}

{# Returns the name that a column gets when it is written without quotes. #}
{% macro default__fold_identifier(name) %}{% do return(name) %}{% endmacro %}

{# Returns an equality of two values of `column` that is also true for two NULLs, and that the engine can use in a hash join. #}
{% macro default__get_null_safe_equality(left, right, column) %}{% do return(left ~ ' is not distinct from ' ~ right) %}{% endmacro %}

{# Returns text that differs between any two different values of `type`, for a type whose equality or cast to text does not. Otherwise
   none. Without `type`, the SQL tests the type itself, and is NULL where no such text is needed. #}
{% macro default__get_exact_value_text(value, type) %}{% do return(none) %}{% endmacro %}

{# Returns the least or greatest of the `values` that are not NULL. `function_name` is 'least' or 'greatest'. #}
{% macro default__get_least_or_greatest(function_name, values) %}
    {% do return(function_name ~ '(' ~ values | join(', ') ~ ')') %}
{% endmacro %}

{# Returns a condition from which an engine that `infers_from_filters` infers nothing. #}
{% macro default__add_optimization_barrier(condition) %}{% do return(condition) %}{% endmacro %}

{# Returns `text` without any of `characters`, a literal, at either end. #}
{% macro default__trim_characters(text, characters) %}{% do return('trim(both ' ~ characters ~ ' from ' ~ text ~ ')') %}{% endmacro %}


{# Returns `texts`, which are not NULL, joined by the literal `separator`. #}
{% macro default__concatenate_texts(texts, separator) %}
    {% do return('concat_ws(\n' ~ separator ~ ',\n' ~ texts | join(',\n') ~ '\n)') %}
{% endmacro %}


{% macro default__apply_binary_collation(text) %}{% do return(text) %}{% endmacro %}

{# Returns text without the collation of its source, which may ignore case or accents. #}
{% macro default__remove_collation(text) %}{% do return(text) %}{% endmacro %}

{# Returns an aggregate of the distinct values of `text` in byte order, one per line. #}
{% macro default__aggregate_sorted_lines(text) %}
    {% do return('string_agg(distinct ' ~ text ~ ', chr(10) order by ' ~ text ~ ')') %}
{% endmacro %}

{# Returns `text` cast to a timestamp or boolean `type`. Invalid text fails the query. #}
{% macro default__parse_text(text, type) %}{% do return('cast(' ~ text ~ ' as ' ~ type ~ ')') %}{% endmacro %}

{# Returns a date or timestamp of any type as text that parse_text reads back regardless of the session settings. #}
{% macro default__get_timestamp_text(value) %}
    {% do return(hubsat.get_primitive('get_canonical_text')(value, 'timestamp', 'timestamp')) %}
{% endmacro %}

{% macro default__convert_to_utc(zoned_timestamp) %}{% do return("timezone('UTC', " ~ zoned_timestamp ~ ')') %}{% endmacro %}

{# Returns `local_timestamp` of the time zone `zone` in UTC. An ambiguous local time resolves to the later instant. #}
{% macro default__convert_local_to_utc(local_timestamp, zone) %}
    {% do return("timezone('UTC', timezone(" ~ hubsat.get_string_literal(zone) ~ ', ' ~ local_timestamp ~ '))') %}
{% endmacro %}

{# Returns `time` plus one `unit`: day, second, millisecond or microsecond. #}
{% macro default__add_time_unit(time, unit) %}{% do return(time ~ " + interval '1 " ~ unit ~ "'") %}{% endmacro %}

{# Returns `column` in a form whose values get_row_checksum distinguishes. #}
{% macro default__get_checksum_value(column) %}{% do return(column.sql) %}{% endmacro %}

{# Returns a float as Postgres formats it, given its canonical `text`. The two are equal until Postgres switches to exponent notation. #}
{% macro default__get_postgres_float_text(column, text) -%}
    {%- set is_single_precision = hubsat.get_primitive('get_type_condition')(column.sql, hubsat.get_primitive('get_types')().float[1:]) -%}
    case
        when abs(try_cast({{ text }} as double)) < case when {{ is_single_precision }} then 1e6 else 1e15 end then lower({{ text }})
        when {{ column.sql }} is not null then {{ hubsat.get_postgres_only_error('the float ', text) }}
    end
{%- endmacro %}

{# Returns `text` as Postgres parses it into bytea: two backslashes are one, and a backslash with three octal digits is a byte. #}
{% macro default__unescape_bytea(text) -%}
    case when position(chr(92) in {{ text }}) > 0 then {{ hubsat.get_postgres_only_error('the backslash in ', text) }}
        else {{ text }} end
{%- endmacro %}

{% macro get_postgres_only_error(description, text) %}
    {% do return(hubsat.get_primitive('get_error_expression')("'hubsat [unsupported_key_value]: Only Postgres can hash " ~ description
        ~ "' || " ~ text
        ~ " || ' as hubsat_hash_profile requires. Derive the key as different text in the stage.'", hubsat.get_text_type())) %}
{% endmacro %}

{# Returns text as UTF-8 bytes if `kind` is 'binary', or the reverse if it is 'text'. None on an engine that rehash does not support. #}
{% macro default__convert_utf8(value, kind) %}{% do return(none) %}{% endmacro %}

{# Returns the hash of `type` ('hex', 'binary' or 'uuid') that has the digits `hex`. #}
{% macro default__convert_hex_to_hash(hex, type) %}
    {% if type == 'hex' %}
        {% do return(hex) %}
    {% endif %}
    {% do return('unhex(' ~ hex ~ ')' if type == 'binary' else 'cast(unhex(' ~ hex ~ ') as uuid)') %}
{% endmacro %}


{# Returns the statements that delete the rows matching `condition`. Here and below, `swap_relation` is an unused name for an engine that
   must copy the table. #}
{% macro default__get_delete_statements(relation, condition, swap_relation) %}
    {% do return(['delete from ' ~ relation ~ ' where ' ~ condition]) %}
{% endmacro %}

{% macro default__get_clear_last_column_statements(relation, columns, swap_relation) %}
    {% do return(['update ' ~ relation ~ ' set ' ~ columns[-1] ~ ' = null']) %}
{% endmacro %}

{# Returns the statement that changes `column` to `type`, computed as `value`, or none if the engine does not support the change. #}
{% macro default__get_alter_type_sql(relation, column, type, value) -%}
    alter table {{ relation }} alter column {{ column.sql }} type {{ type }} using {{ value }}
{%- endmacro %}

{# Returns the statement that drops from an adopted hash key any collation that conflicts with that of hubsat's hash keys. #}
{% macro default__get_drop_collation_sql(relation, column) %}{% endmacro %}

{# Returns the reason why the engine cannot update this model's rows, or none. #}
{% macro default__get_update_restriction() %}{% do return(none) %}{% endmacro %}

{# Returns a query for the schema and name of each view that prevents a type change of `column`. #}
{% macro default__get_dependent_views_sql(relation, column) %}{% do return(none) %}{% endmacro %}


{# Returns the statements that begin a load. The list is empty if the engine needs none. #}
{% macro default__get_begin_load_statements(relation) %}{% do return([]) %}{% endmacro %}

{# Returns the statements that give snapshot isolation on `sources` until the load ends, or none if that is unavailable.
   `has_no_user_hooks` is true if the model has only hubsat's hooks. #}
{% macro default__get_begin_snapshot_statements(relation, sources, has_no_user_hooks) %}{% do return(none) %}{% endmacro %}

{% macro default__get_hash_joins_only_statements(is_enabled) %}{% do return([]) %}{% endmacro %}

{% macro default__get_add_index_sql(relation, columns) %}{% endmacro %}

{# Returns the index expression for a natural key column: never NULL, and equal for values that normalize to one key. None if the engine
   has no index. #}
{% macro default__get_index_entry(value, kind) %}{% do return(none) %}{% endmacro %}

{% macro default__get_analyze_sql(relation, columns) %}{% endmacro %}
