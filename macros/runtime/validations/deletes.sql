{# Raises an error for a delete that would overwrite a live version. Replication tools soft-delete a row without updating its
   change timestamp. #}
{% macro validate_delete_timestamps(plan) %}
    {% set table, dv = plan.table, plan.table.dv %}
    {% set is_multi_active = table.kind == 'multi_active_satellite' %}
    {% set cte_name, ctes = 'staged_keys' if is_multi_active else 'keyed', plan.ctes[:] %}
    {% set columns = table.partition_key + [dv.valid_from, dv.load_ts, dv.deleted] %}
    {% call hubsat.add_cte(ctes, 'delete_rows', [cte_name, 'classified_deletes' if table.relationship_deletes]) %}
        select {{ hubsat.get_column_csv(columns) }}
        from {{ cte_name }}
        where {{ dv.deleted }}{{ ' and ' ~ dv.deleted_at ~ ' is null' if table.source_type.deleted_at }}
            {# A row with valid_to = valid_from has that timestamp intentionally, as the delete record of a dbt snapshot does. #}
            {{ 'and ' ~ dv.valid_to ~ ' <> ' ~ dv.valid_from if table.source_type.valid_to }}
            {{ 'and ' ~ hubsat.get_exists_condition('classified_deletes', columns + table.key, cte_name,
                'other.' ~ dv.valid_to ~ ' is null')
                if table.relationship_deletes }}
    {% endcall %}
    {% set version_key = table.partition_key + [dv.valid_from] %}
    {# Within one batch, a relationship that is both live and deleted has rows of a finer grain, and stays open. #}
    {% set earlier_condition = 'other.' ~ dv.load_ts ~ (' < ' if table.kind == 'effectivity_satellite' else ' <= ') ~ 'delete_rows.'
        ~ dv.load_ts %}
    {% set conditions = [hubsat.get_exists_condition(cte_name, version_key, 'delete_rows',
        'not other.' ~ dv.deleted ~ ' and ' ~ earlier_condition)] %}
    {% set not_superseded_filter = '' %}
    {% if table.stored %}
        {% call hubsat.add_cte(ctes, 'last_known', ['known', 'delete_rows']) %}
            {{ hubsat.get_deduplicate_sql(dv, 'known', columns, version_key, dv.load_ts ~ ' desc, ' ~ dv.revision ~ ' desc',
                hubsat.get_exists_condition('delete_rows', version_key, 'known')) }}
        {% endcall %}
        {% do conditions.append(hubsat.get_exists_condition('last_known', version_key, 'delete_rows')) %}
        {% set not_superseded_filter = ' and not ' ~ hubsat.get_exists_condition('last_known', version_key, 'delete_rows',
            '(other.' ~ dv.deleted ~ ' or other.' ~ dv.load_ts ~ ' > delete_rows.' ~ dv.load_ts ~ ')') %}
    {% endif %}
    {% call hubsat.add_cte(ctes, 'overwriting_deletes', ['delete_rows', cte_name, 'last_known']) %}
        {% for condition in conditions %}
        {{ 'union all' if not loop.first }}
        select * from delete_rows where {{ condition ~ not_superseded_filter }}
        {% endfor %}
    {% endcall %}
    {% set example = hubsat.fetch_example(table, ctes, 'overwriting_deletes', 'true') %}
    {% if example %}
        {% set message %}
            The delete for {{ example }} has the same effective timestamp as a live version, which it would overwrite.
            Give the stage the time of deletion with deleted_at='<column>', or the order of the rows with order_by='<column>'.
        {% endset %}
        {% do hubsat.raise_error('delete_overwrites_version', message) %}
    {% endif %}
{% endmacro %}


{# Raises an error for a member that is soft-deleted in place. A multi-active satellite stores whole sets, so that would rewrite the
   member's original set. #}
{% macro validate_member_deletes(plan) %}
    {% set table, dv, source_type, ctes = plan.table, plan.table.dv, plan.table.source_type, plan.ctes[:] %}
    {% set version_key = table.key + [dv.valid_from] %}
    {% set deleted_later_condition = dv.deleted_at ~ ' > ' ~ dv.valid_from if source_type.deleted_at else 'false' %}
    {% set example = source_type.deleted_at
        and hubsat.fetch_example(table, ctes, 'members', dv.origin ~ ' = 2 and ' ~ deleted_later_condition ~ ' and '
        ~ hubsat.get_exists_condition('members', table.key + [dv.set_number], 'members',
        'other.' ~ dv.deleted_at ~ ' is distinct from members.' ~ dv.deleted_at)) %}

    {% call hubsat.add_cte(ctes, 'soft_delete_updates', ['staged_keys', 'keyed', 'known']) %}
        select *
        from staged_keys
        where not {{ dv.is_key_delete }}
            and {{ hubsat.get_exists_condition('keyed', version_key + [dv.load_ts], 'staged_keys', 'other.' ~ dv.deleted
                ~ (' and coalesce(other.' ~ dv.deleted_at ~ ' > other.' ~ dv.valid_from ~ ', true)' if source_type.deleted_at else '')) }}
            {{ 'and not ' ~ hubsat.get_exists_condition('known', version_key, 'staged_keys',
                hubsat.get_supersedes_condition(table, 'other', 'staged_keys')) if table.stored }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'replaced_sets', ['soft_delete_updates', 'sets', 'known']) %}
        select {{ hubsat.get_column_csv(version_key + [dv.set_number], 'soft_delete_updates') }},
            sets.{{ dv.set_digest }} <> soft_delete_updates.{{ dv.set_digest }}
                and (sets.{{ dv.origin }} = 2 or not sets.{{ dv.deleted }}) as {{ dv.changed }},
            row_number() over (
                partition by {{ hubsat.get_column_csv(table.key + [dv.set_number], 'soft_delete_updates') }}
                order by sets.{{ dv.origin }} desc, sets.{{ dv.valid_from }} desc, sets.{{ dv.set_number }} desc
            ) as {{ dv.row_number }}
        from soft_delete_updates
        inner join sets on {{ hubsat.get_equality_condition(table.key, 'soft_delete_updates', 'sets') }}
        where (sets.{{ dv.origin }} = 2 and sets.{{ dv.valid_from }} = soft_delete_updates.{{ dv.valid_from }}
            and sets.{{ dv.load_ts }} < soft_delete_updates.{{ dv.load_ts }})
            {% if table.stored %}
            or (sets.{{ dv.origin }} = 0 and sets.{{ dv.valid_from }} <= soft_delete_updates.{{ dv.valid_from }}
                and {{ hubsat.get_exists_condition('known', version_key, 'soft_delete_updates') }})
            {% endif %}
    {% endcall %}
    {% set example = example or (source_type.kind != 'snapshot' and not table.order
        and hubsat.fetch_example(table, ctes, 'replaced_sets', dv.row_number ~ ' = 1 and ' ~ dv.changed)) %}
    {% if example %}
        {% set message %}
            The rows of the set for {{ example }} are deleted at different times, but a multi-active satellite stores whole sets.
            Rows with their own validity periods need valid_to in the stage, or satellite(key=[<parent key>, <child key>]) with deleted_at.
        {% endset %}
        {% do hubsat.raise_error('partial_set_delete', message) %}
    {% endif %}
{% endmacro %}


{# Raises an error if a filter, such as a moving window, now excludes loaded rows. Recomputing from the PSA would retract them. #}
{% macro validate_loaded_rows_visible(plan) %}
    {% set query %}
        select {{ hubsat.format_timestamp('new_batches.delivery') }} as delivery
        from new_batches
        inner join loaded_batches on new_batches.delivery = loaded_batches.delivery
        where new_batches.rows_staged < loaded_batches.rows_staged
            and cast(new_batches.witness as bigint) > coalesce(cast(loaded_batches.witness as bigint), 0)
    {% endset %}
    {% set batch = hubsat.fetch_first_row(plan.ctes, query, ['new_batches', 'loaded_batches']) %}
    {% if batch %}
        {% set message %}
            A filter now excludes loaded rows of the batch {{ batch.delivery }}, so this load would retract them.
            A load reads only the new rows of a PSA, so it needs no filter on time.
            Remove the filter, {{ hubsat.get_full_refresh_hint() }}
        {% endset %}
        {% do hubsat.raise_error('loaded_rows_filtered', message) %}
    {% endif %}
{% endmacro %}
