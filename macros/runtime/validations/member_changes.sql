{# Raises an error if the source sends changes of single members, each of which would delete the others: a multi-active satellite reads
   the rows of one timestamp, order_by value and load_ts as the key's whole set. Skipped once the source has proved to send whole sets.
   Returns the new keys of `persisted_state`. #}
{% macro validate_whole_sets(plan) %}
    {% set table, dv, ctes = plan.table, plan.table.dv, plan.ctes[:] %}
    {# If a member has a single column, a new member is indistinguishable from a change of the old one. #}
    {% if plan.state.persisted_state.get('whole_sets') or table.declared.get('max_deleted') == 1
        or (table.child_key + table.payload) | length == 1 %}
        {% do return({}) %}
    {% elif hubsat.has_resent_member(plan) %}
        {% do return({'whole_sets': true}) %}
    {% endif %}
    {% do hubsat.add_set_transition_ctes(ctes, table) %}
    {% set replaces_member = 'not is_delete and previous_count = 1 and is_other_member' %}
    {% set at_same_time = replaces_member ~ ' and previous_from = ' ~ dv.valid_from %}

    {# One child replaces another within a timestamp, or a delete names one child and would end others. #}
    {% set example = table.child_key and hubsat.fetch_example(table, ctes, 'set_transitions',
        '(' ~ at_same_time ~ ') or (is_delete and has_child_key and (previous_count > 1 or is_other_member))') %}
    {% if not example %}
        {# These are normal for whole sets, unless no set has ever had two rows. #}
        {% set condition = replaces_member if table.child_key else at_same_time ~ (' and previous_origin = 2' if not table.order) %}
        {% set example = hubsat.fetch_example(table, ctes, 'set_transitions',
            condition ~ ' and (select max(member_count) from set_summaries) = 1', ['set_summaries']) %}
        {% set example = none if example and table.stored and hubsat.fetch_first_row([], 'select 1 as found from ' ~ table.target
            ~ ' where ' ~ dv.revision ~ ' >= 0 and not ' ~ hubsat.get_zero_key_condition(table.key) ~ ' group by '
            ~ hubsat.get_column_csv(table.key + [dv.valid_from, dv.revision]) ~ ' having count(*) > 1', []) else example %}
    {% endif %}
    {% do hubsat.raise_partial_set_error(table, example) if example %}
    {% do return({}) %}
{% endmacro %}


{# Returns whether a set of several rows repeats a member of an earlier set unchanged, which a source of member changes never does. #}
{% macro has_resent_member(plan) %}
    {% set key, dv = plan.table.key, plan.table.dv %}
    {% set query %}
        select 1 as found
        from (
            select
                count(*) over (partition by {{ hubsat.get_column_csv(key + [dv.set_number]) }}) as member_count,
                {{ dv.valid_from }} > min({{ dv.valid_from }}) over (partition by {{ hubsat.get_column_csv(key + [dv.member_text]) }})
                or {{ dv.set_number }} > min({{ dv.set_number }})
                    over (partition by {{ hubsat.get_column_csv(key + [dv.member_text, dv.origin]) }})
                as is_resent
            from members
            where not {{ dv.deleted }}
        ) as live_members
        where member_count > 1 and is_resent
    {% endset %}
    {% do return(hubsat.fetch_first_row(plan.ctes, query, ['members']) is not none) %}
{% endmacro %}


{# Appends the CTEs `set_summaries` and `set_transitions`. The latter has each staged set of one row that follows a live set. #}
{% macro add_set_transition_ctes(ctes, table) %}
    {% set dv = table.dv %}
    {% set set_columns = table.key + [dv.valid_from, dv.origin, dv.set_number] %}
    {% set window = hubsat.get_window('timeline',
        'partition by ' ~ hubsat.get_column_csv(table.key) ~ ' order by ' ~ dv.valid_from ~ ', ' ~ dv.set_number) %}
    {% call hubsat.add_cte(ctes, 'set_summaries', ['members']) %}
        select
            {{ hubsat.get_select_list(set_columns) }}
            count(*) as member_count,
            min({{ hubsat.get_payload_text(table.child_key) if table.child_key else dv.member_text }}) as member_text,
            {{ table.capabilities.bool_and }}({{ hubsat.get_deleted_condition(dv, table.source_type) }}) as is_delete,
            {{ table.capabilities.bool_and }}(not {{ hubsat.get_all_blank_condition(table.child_key) }}) as has_child_key
        from members
        group by {{ hubsat.get_column_csv(set_columns) }}
    {% endcall %}
    {% call hubsat.add_cte(ctes, 'set_transitions', ['set_summaries']) %}
        select *
        from (
            select
                {{ hubsat.get_select_list(set_columns + ['member_count', 'is_delete', 'has_child_key']) }}
                member_text <> lag(member_text) over {{ window.reference }} as is_other_member,
                lag(member_count) over {{ window.reference }} as previous_count,
                lag({{ dv.valid_from }}) over {{ window.reference }} as previous_from,
                lag({{ dv.origin }}) over {{ window.reference }} as previous_origin,
                lag(is_delete) over {{ window.reference }} as follows_delete
            from set_summaries
            {{ window.clause }}
        ) as transitions
        where {{ dv.origin }} = 2 and member_count = 1 and not follows_delete
    {% endcall %}
{% endmacro %}


{% macro raise_partial_set_error(table, example) %}
    {% set key_names = (table.key + table.child_key) | map(attribute='name') | list + ([] if table.child_key else ['<child key>']) %}
    {% set message %}
        {{ table.sources[0].name }} seems to send changes of single members, each with its own order_by value or load_ts:
        the one row for {{ example }} would replace the key's whole set. Do one of the following:
          - Put a hubsat.psa with key=<primary key> between the source and the stage. The set is then all of the key's live rows.
          - Load the members with satellite(key={{ key_names }}).
          - If each such row is a whole set, allow it with max_deleted=1.
    {% endset %}
    {% do hubsat.raise_error('partial_set', message) %}
{% endmacro %}
