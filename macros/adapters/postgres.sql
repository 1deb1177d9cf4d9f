{% macro postgres__get_types() %}
    {% do return({
        'text': ['text', 'character varying', 'character', 'citext', 'name'],
        'integer': ['bigint', 'integer', 'smallint'],
        'decimal': ['numeric'],
        'float': ['double precision', 'real'],
        'boolean': ['boolean'],
        'date': ['date'],
        'timestamp': ['timestamp without time zone'],
        'timestamptz': ['timestamp with time zone'],
        'uuid': ['uuid'],
        'binary': ['bytea'],
        'document': ['json', 'xml', 'point', 'line', 'lseg', 'box', 'path', 'polygon', 'circle', 'json[]', 'xml[]', 'point[]'],
    }) %}
{% endmacro %}


{% macro postgres__get_capabilities() %}
    {% do return({'max_identifier_length': 63, 'max_column_count': 1600, 'text': 'text'}) %}
{% endmacro %}


{# A domain is reported as its base type and an enum as text, so that no vault table depends on a source's types. #}
{% macro postgres__get_describe_sql(relation) -%}
    select
        attname::text,
        case typtype
            when 'd' then format_type(typbasetype, typtypmod)
            when 'e' then 'character varying'
            else format_type(atttypid, atttypmod)
        end
    from pg_attribute
    inner join pg_type on pg_type.oid = atttypid
    where attrelid = {{ hubsat.get_string_literal(relation) }}::regclass and attnum > 0 and not attisdropped
    order by attnum
{%- endmacro %}


{% macro postgres__get_type_name(value) %}{% do return('cast(pg_typeof(' ~ value ~ ') as text)') %}{% endmacro %}


{% macro postgres__get_type_condition(value, names) %}
    {# coalesce() resolves a domain to its base type. #}
    {% do return('pg_typeof(coalesce(' ~ value ~ ", null)) = any(cast('{" ~ names | join(',') ~ "}' as regtype[]))") %}
{% endmacro %}


{% macro postgres__get_storage_type(type, kind) %}
    {% do return(type if kind in ['float', 'document', 'other'] else hubsat.postgres__get_types()[kind][0]) %}
{% endmacro %}


{% macro postgres__get_wider_numeric_type(types) %}{% do return('numeric') %}{% endmacro %}


{# Returns the text of a value of a `kind` whose cast to text differs between engines or sessions. Without `type`, `value` is already the
   engine's own text. #}
{% macro postgres__get_canonical_text(value, kind, type) -%}
    {%- set value = value if type else 'cast(' ~ value ~ ' as ' ~ hubsat.postgres__get_types()[kind][0] ~ ')' -%}
    {%- if kind == 'decimal' -%}
        cast(trim_scale({{ value }}) as text)
    {%- elif kind == 'float' -%}
        {%- set text = 'cast(' ~ value ~ ' as text)' if type == 'real' else hubsat.get_postgres_double_text(value) -%}
        case
            when abs({{ value }}) < 1e16 and cast({{ value }} as text) not like '%e-%'
            then cast(cast({{ text }} as numeric) as text)
            else upper(replace({{ text }}, 'Infinity', 'inf') collate "C")
        end collate "default"
    {%- elif kind == 'binary' -%}
        upper(encode({{ value }}, 'hex'))
    {%- else -%}
        (to_json({{ value }}) #>> '{}')
    {%- endif -%}
{%- endmacro %}


{# Returns the shortest text of a double. Postgres never outputs a number that lies exactly between two floats, such as 2e23, although it
   parses as one of them. #}
{% macro get_postgres_double_text(value) -%}
    case
        when abs({{ value }}) not between 1e16 and 1e300 then cast({{ value }} as text)
        {% for decimal_places in [14, 15] %}
        {% set digits = 'to_char(' ~ value ~ ", '9." ~ '9' * decimal_places ~ "EEEE')" %}
        when cast({{ digits }} as double precision) = {{ value }} then regexp_replace(trim({{ digits }}), '[.]?0*e', 'e')
        {% endfor %}
        else cast({{ value }} as text)
    end
{%- endmacro %}


{# ICU makes upper() the same in every database, but expands some letters (ß to SS). Those are replaced by 8-dot Braille placeholders
   during the call: a subquery over the letters would prevent a parallel plan. ASCII needs no ICU, and is far faster without it. #}
{% macro postgres__convert_to_uppercase(text) -%}
    {%- set letters = hubsat.get_special_casing_characters() -%}
    {%- set specials = 'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗƛɤꟓꟕ' -%}
    {%- set placeholders = '⢖⢗⢘⢙⢚⢛⢜⢝⢞⢟⢠⢡⢢⢣⢤⢥⢦⢧⢨⢩⢪⢫⢬⢭⢮⢯⢰⢱⢲⢳⢴⢵⢶⢷⢸⢹⢺⢻⢼⢽⢾⢿⣀⣁⣂⣃⣄⣅⣆⣇⣈⣉⣊⣋⣌⣍⣎⣏⣐⣑⣒⣓⣔⣕⣖⣗⣘⣙⣚⣛⣜⣝⣞⣟⣠⣡⣢⣣⣤⣥⣦⣧⣨⣩⣪⣫⣬⣭⣮⣯⣰⣱⣲⣳⣴⣵⣶⣷⣸⣹⣺⣻⣼⣽⣾⣿' -%}
    case
        when length({{ text }}) = octet_length({{ text }}) then upper({{ text }} collate "C") collate "und-x-icu"
        when {{ text }} collate "C" !~ '{{ letters.pattern }}' then upper({{ text }} collate "und-x-icu")
        when {{ text }} collate "C" !~ '[{{ placeholders[0] }}-{{ placeholders[-1] }}]' then translate(
            upper(translate({{ text }}, '{{ specials }}', '{{ placeholders }}') collate "und-x-icu"),
            '{{ placeholders }}',
            '{{ specials.translate(specials.maketrans(letters.small, letters.capital)) }}'
        )
        else {{ hubsat.postgres__get_error_expression("'hubsat [unsupported_key_value]: Postgres cannot upper-case text that has both "
            ~ "8-dot Braille and a letter with special casing, such as ß: ' || " ~ text, 'text') }}
    end collate "default"
{%- endmacro %}


{% macro postgres__get_digest(text, algorithm, type) %}
    {% if algorithm == 'md5' %}
        {% do return(hubsat.postgres__convert_hex_to_hash('md5(' ~ text ~ ')', type)) %}
    {% endif %}
    {% set bytes = 'sha256(convert_to(' ~ text ~ ", 'UTF8'))" %}
    {% do return('encode(' ~ bytes ~ ", 'hex') collate \"C\"" if type == 'hex' else bytes) %}
{% endmacro %}


{% macro postgres__convert_hex_to_hash(hex, type) %}
    {% if type == 'hex' %}
        {% do return(hex ~ ' collate "C"') %}
    {% endif %}
    {% do return('cast(' ~ hex ~ ' as uuid)' if type == 'uuid' else 'decode(' ~ hex ~ ", 'hex')") %}
{% endmacro %}


{% macro postgres__unescape_bytea(text) %}{% do return('convert_from(cast(' ~ text ~ " as bytea), 'UTF8')") %}{% endmacro %}


{% macro postgres__get_postgres_float_text(column, text) %}{% do return(hubsat.cast_to_text(column.sql)) %}{% endmacro %}


{# Returns the elements of an array as one text. `field` is the text of each `element`. A multidimensional array is cast instead, since
   only the engine's text shows its dimensions. #}
{% macro postgres__get_array_text(value, element, field) -%}
    case
        when array_ndims({{ value }}) > 1 then cast({{ value }} as text)
        when {{ value }} is not null then array_to_string(array(
            select {{ field }}
            from unnest({{ value }}) with ordinality as elements ({{ element }}, place)
            order by place
        ), ',')
    end
{%- endmacro %}


{% macro postgres__convert_utf8(value, kind) %}
    {% do return(('convert_to(' if kind == 'binary' else 'convert_from(') ~ value ~ ", 'UTF8')") %}
{% endmacro %}


{% macro postgres__get_binary_literal(hex) %}{% do return("decode('" ~ hex ~ "', 'hex')") %}{% endmacro %}


{# An E'' string is parsed the same regardless of standard_conforming_strings. #}
{% macro postgres__get_string_literal(text) %}
    {% do return(('e' if '\\' in text else '') ~ hubsat.default__get_string_literal(text | replace('\\', '\\\\'))) %}
{% endmacro %}


{% macro postgres__fold_identifier(name) %}
    {% do return(name | lower if modules.re.match('[A-Za-z_][A-Za-z0-9_]*$', name) and '\n' not in name else name) %}
{% endmacro %}


{# `is not distinct from` would join by nested loop. Arrays compare NULLs as equal, and support hash joins. #}
{% macro postgres__get_null_safe_equality(left, right, column) %}{% do return('array[' ~ left ~ '] = array[' ~ right ~ ']') %}{% endmacro %}


{# '1 month' equals '30 days' and citext ignores case, also inside an array or a composite. User-defined types have OIDs from 16384.
   The text of a jsonb or a numeric range has trailing zeros, which are not part of its value. #}
{% macro postgres__get_exact_value_text(value, type) %}
    {% set text, base_type = hubsat.postgres__remove_collation('cast(' ~ value ~ ' as text)'), hubsat.get_element_type(type) or type %}
    {% if not type %}
        {% do return('case when ' ~ hubsat.postgres__get_type_condition(value, ['interval', 'interval[]']) ~ ' or cast(pg_typeof(coalesce('
            ~ value ~ ', null)) as oid) >= 16384 then ' ~ text ~ ' end') %}
    {% endif %}
    {% do return(text if base_type.endswith('citext')
        or (hubsat.get_type_kind(base_type) == 'other' and base_type not in ['jsonb', 'numrange', 'nummultirange']) else none) %}
{% endmacro %}


{% macro postgres__apply_binary_collation(text) %}{% do return(text ~ ' collate "C"') %}{% endmacro %}


{% macro postgres__remove_collation(text) %}{% do return(text ~ ' collate "default"') %}{% endmacro %}


{% macro postgres__get_regex_condition(text, pattern) %}{% do return(text ~ " ~ '" ~ pattern ~ "'") %}{% endmacro %}


{# Plain SQL cannot raise here, but a failed cast quotes its input. concat() keeps the planner from casting a constant early. #}
{% macro postgres__get_error_expression(message, type) %}
    {% do return('cast(cast(cast(' ~ message ~ " || concat('') as boolean) as text) as " ~ type ~ ')') %}
{% endmacro %}


{# Returns a number for one row, to be summed. It hashes text because the types' own hash functions equate 1.5 and -1.5. #}
{% macro postgres__get_row_checksum(values) %}
    {% do return('hashtextextended(cast(row(' ~ values | join(', ') ~ ') as text) collate "C", 0)') %}
{% endmacro %}


{% macro postgres__get_integer_series(first, last) %}{% do return(('generate_series(' ~ first ~ ', ' ~ last ~ ')', '')) %}{% endmacro %}


{% macro postgres__get_lock_key(relation) %}
    {% do return('hashtextextended(' ~ hubsat.get_string_literal('hubsat ' ~ relation) ~ ', 0)') %}
{% endmacro %}


{# JIT compilation of a load's long expressions costs more than it saves. With a lower extra_float_digits, a float's text would be
   rounded. The planner costs a digest like an addition, and so would not hash in parallel. dbt-postgres begins no transaction after a
   commit, as in an operation or after a hook that runs outside of one. #}
{% macro postgres__get_begin_load_statements(relation) %}
    {% if target.autocommit and adapter.behavior.postgres_skip_autocommit_transaction_statements.no_warn %}
        {% set message %}
            A load needs a transaction, which dbt never commits when autocommit is set. Remove autocommit from the profile.
        {% endset %}
        {% do hubsat.raise_error('transactions_disabled', message) %}
    {% endif %}
    {% do return([
        'begin',
        'select pg_advisory_xact_lock(' ~ hubsat.postgres__get_lock_key(relation) ~ ')',
        'set local jit = off',
        'set local extra_float_digits = 1',
        'set local parallel_tuple_cost = 0',
        'set local default_statistics_target = 25',
    ]) %}
{% endmacro %}


{# Restarts the transaction as repeatable read, which would commit a user's hook too early or make it conflict. The snapshot must be taken
   after the locks: otherwise it would miss the load that it waited for, and see a truncated and reloaded source as empty. #}
{% macro postgres__get_begin_snapshot_statements(relation, sources, has_no_user_hooks) %}
    {% if not has_no_user_hooks %}
        {% do return(none) %}
    {% endif %}
    {% set key = hubsat.postgres__get_lock_key(relation) %}
    {% do return([
        'select pg_advisory_lock(' ~ key ~ ')',
        'commit',
        'begin isolation level repeatable read',
        'lock table ' ~ sources | join(', ') ~ ' in access share mode',
        'select pg_advisory_xact_lock(' ~ key ~ '), pg_advisory_unlock(' ~ key ~ ')',
    ]) %}
{% endmacro %}


{# The planner estimates one row for many CTEs, and then chooses a nested loop or a merge join on part of a key. Hash joins tolerate such
   estimates. #}
{% macro postgres__get_hash_joins_only_statements(is_enabled) %}
    {% set value = 'off' if is_enabled else 'default' %}
    {% do return(['set local enable_nestloop = ' ~ value, 'set local enable_mergejoin = ' ~ value]) %}
{% endmacro %}


{% macro postgres__get_analyze_sql(relation, columns) -%}
    analyze {{ relation }}{{ ' (' ~ columns | join(', ') ~ ')' if columns }}
{%- endmacro %}


{# Text is indexed by its ASCII characters only, so that an ICU upgrade cannot corrupt the index. ı and ſ upper-case to I and S. #}
{% macro postgres__get_index_entry(value, kind) %}
    {% set ascii = 'case when length(' ~ value ~ ') = octet_length(' ~ value ~ ') then ' ~ value ~ ' else regexp_replace(translate('
        ~ value ~ ", 'ıſ', 'is'), '[^[:ascii:]]', '?', 'g') end" %}
    {% do return('hashtext(upper(trim(coalesce(' ~ ascii ~ ", '')) collate \"C\"))" if kind == 'text' else 'array[' ~ value ~ ']') %}
{% endmacro %}


{# Postgres names the index, so names never collide. An existing index suffices if it starts with the same column or, for a natural key,
   with an expression. #}
{% macro postgres__get_add_index_sql(relation, columns) -%}
    {%- set entries = [] -%}
    {%- for column in columns -%}
        {%- do entries.append('(' ~ hubsat.postgres__get_index_entry(column.sql, column.kind) ~ ')' if column.natural else column.sql) -%}
    {%- endfor -%}
    {%- set body -%}
        begin
            if not exists (
                select from pg_index
                left join pg_attribute on attrelid = indrelid and attnum = indkey[0]
                where indrelid = {{ hubsat.get_string_literal(relation) }}::regclass
                    and {{ 'attname is null' if columns[0].natural else 'attname = ' ~ hubsat.get_string_literal(columns[0].name) }}
            ) then
                create index on {{ relation }} ({{ entries | join(', ') }});
            end if;
        end
    {%- endset -%}
    do {{ hubsat.get_string_literal(body) }}
{%- endmacro %}


{% macro postgres__get_dependent_views_sql(relation, column) -%}
    select distinct nspname::text, relname::text
    from pg_attribute
    inner join pg_depend on refobjid = attrelid and refobjsubid = attnum
    inner join pg_rewrite on pg_rewrite.oid = objid
    inner join pg_class on pg_class.oid = ev_class
    inner join pg_namespace on pg_namespace.oid = relnamespace
    where attrelid = {{ hubsat.get_string_literal(relation) }}::regclass and attname = {{ hubsat.get_string_literal(column) }}
{%- endmacro %}


{% macro postgres__get_drop_collation_sql(relation, column) -%}
    {%- set body -%}
        begin
            if exists (
                select from pg_attribute
                inner join pg_collation on pg_collation.oid = attcollation and collname not in ('default', 'C')
                where attrelid = {{ hubsat.get_string_literal(relation) }}::regclass
                    and attname = {{ hubsat.get_string_literal(column.name) }}
            ) then
                alter table {{ relation }} alter column {{ column.sql }} type text;
            end if;
        end
    {%- endset -%}
    do {{ hubsat.get_string_literal(body) }}
{%- endmacro %}
