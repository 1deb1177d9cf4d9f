{# Returns the expression that numbers new keys in order of first occurrence, after the sequence's last number. If the sequence is new or
   behind, as after a restore, they follow the stored keys. A key whose columns are all missing gets 0. #}
{% macro get_sequence_key_sql(ctes, table, identity) %}
    {% set is_missing_key = hubsat.get_missing_key_conditions(identity) | join(' and ') %}
    {% set last_numbers = ['cast(0 as bigint)', '(select max(last_number) from ' ~ table.sequence.table ~ ')' if table.loading,
        '(select max(' ~ table.sequence.sql ~ ') from ' ~ table.target ~ ')' if table.stored] %}
    {% call hubsat.add_cte(ctes, 'last_key', [], 'The last assigned number.', materialize=['last_number'], is_lookup=true) %}
        select {{ hubsat.get_primitive('get_least_or_greatest')('greatest', last_numbers | select | list) if table.loading or table.stored
            else last_numbers[0] }} as last_number
    {% endcall %}
    case
        when {{ is_missing_key }} then 0
        else (select last_key.last_number from last_key) + row_number() over (
            order by {{ is_missing_key }}, {{ hubsat.get_earliest_first_order(table, table.key, []) }}
        )
    end
{%- endmacro %}
