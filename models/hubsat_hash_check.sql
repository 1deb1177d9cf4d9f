{{ config(enabled=var('hubsat_check_hashes', false), materialized='view') }}

{%- set keys = {
    'text_hk': 'a_text',
    'pair_hk': ['a_text', 'a_second_text'],
    'number_hk': 'a_number',
    'date_hk': 'a_date',
    'time_hk': 'a_time',
} %}

with hashed as (
    {{ hubsat.stage(ref('hubsat_hash_vectors'), keys=keys) | indent(4) }}
),

selected_keys as (
    select
        vector,
        {{ hubsat.resolve_hash_settings().algorithm }}_hex as expected,
        case shape
            {%- for key in keys %}
            when '{{ key | replace('_hk', '') }}' then {{ key }}
            {%- endfor %}
        end as hash_key
    from hashed
),

hex_keys as (
    select
        vector,
        expected,
        {{ hubsat.get_hash_hex('hash_key') if execute }} as found
    from selected_keys
)

select
    vector,
    expected,
    found,
    case when found = expected then 'same' else 'different' end as verdict
from hex_keys
