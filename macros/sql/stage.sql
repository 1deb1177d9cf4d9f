{# Returns the query of stage(). `stage` has its arguments, with names resolved to columns. The query has no CTE, which would make
   Postgres hash every row of the view before any join. #}
{% macro get_stage_sql(stage) %}
    {% set dv, timestamps = stage.dv, {} %}
    {% for argument, column in stage.times.items() %}
        {% do timestamps.update({argument: hubsat.cast_to_timestamp(column, column.zone,
            stage.name ~ ' takes ' ~ argument ~ ' from ' ~ column.name ~ ', but that')}) %}
    {% endfor %}
    {% set load_ts = timestamps.load_ts or stage.run_start %}
    {% set is_deleted = hubsat.cast_to_boolean(stage.deleted) if stage.deleted %}
    {% set is_deleted = stage.upstream_deleted ~ ' or ' ~ is_deleted if stage.upstream_deleted else is_deleted %}
    {% if stage.snapshot %}
        {% set default_valid_from = stage.run_start %}
    {% else %}
        {% set default_valid_from = dv.source_load_ts if stage.source_type.joined else load_ts %}
    {% endif %}

    {% set final %}
        select
            {{ hubsat.get_select_list(stage.output_columns or []) }}
            {% for key in stage.hash_keys %}
            -- The {{ stage.hash.algorithm }} of {{ modules.re.sub('[^\\w,]+', ' ',
                key.parts | map(attribute='column.name') | join(', ')) }}, or else the zero key.
            {{ hubsat.get_hash_key(key.parts, stage.timezone, stage.hash) }} as {{ key.sql }},
            {% endfor %}
            {{ hubsat.add_alias(timestamps.valid_from or timestamps.snapshot or default_valid_from, dv.valid_from) }},
            {% if timestamps.valid_to %}
            {{ hubsat.normalize_end_date(timestamps.valid_to) }} as {{ dv.valid_to }},
            {% endif %}
            {% if stage.order %}
            {{ hubsat.add_alias(stage.order[0].sql if stage.order | length == 1 else hubsat.get_composite_order(stage.order), dv.order) }},
            {% endif %}
            {% if timestamps.deleted_at %}
            {% set deleted_at = 'nullif(' ~ hubsat.normalize_end_date(timestamps.deleted_at) ~ ', ' ~ hubsat.get_high_date() ~ ')' %}
            {{ 'case\nwhen ' ~ is_deleted ~ ' then ' ~ deleted_at ~ '\nend' if is_deleted else deleted_at }} as {{ dv.deleted_at }},
            {% endif %}
            {{ is_deleted or (deleted_at ~ ' is not null' if timestamps.deleted_at else 'false') }} as {{ dv.deleted }},
            {{ hubsat.add_alias(load_ts, dv.load_ts) }},
            {{ hubsat.cast_to_text(stage.record_source) }} as {{ dv.record_source }}{{ ',\n*' if stage.output_columns is none }}
        from (
            select
                {% for column in stage.derived %}
                {{ column.expression }} as {{ column.sql }}{{ ',' if stage.source_columns != [] or not loop.last }}
                {% endfor %}
                {{ '*' if stage.source_columns is none else hubsat.get_column_list(stage.source_columns) }}
            from {{ stage.source }}
            {% if stage.can_have_ghosts %}
            -- A ghost record is no row of the source.
            where not coalesce({{ dv.record_source }} = 'hubsat' and {{ dv.load_ts }} = {{ hubsat.get_low_date() }}, false)
            {% endif %}
        ) as source_rows
        {{ 'where ' ~ hubsat.parenthesize_user_sql(stage.where) if stage.where }}
    {% endset %}
    {% do return(final) %}
{% endmacro %}


{# Returns `column` as a boolean. Other types are parsed as text, so 0 and 1 or Y and N are accepted. NULL and blank are false. #}
{% macro cast_to_boolean(column) %}
    {% set text = 'nullif(trim(' ~ hubsat.cast_to_text(column.sql) ~ "), '')" %}
    {% do return('coalesce(' ~ (column.sql if column.kind == 'boolean' else hubsat.get_primitive('parse_text')(text, 'boolean'))
        ~ ', false)') %}
{% endmacro %}


{# Returns a query for the types of a stage's derived columns. It reads no rows. #}
{% macro get_derived_types_sql(source, expressions) %}
    select
        {% for expression in expressions %}
        {{ hubsat.get_primitive('get_type_name')('derived.column_' ~ loop.index) }} as type_{{ loop.index }}{{ ',' if not loop.last }}
        {% endfor %}
    from (select 1 as one) as one_row
    left join (
        select
            {% for expression in expressions %}
            {{ expression }} as column_{{ loop.index }}{{ ',' if not loop.last }}
            {% endfor %}
        from {{ source }}
        limit 0
    ) as derived on true
{% endmacro %}
