-- A store entity: the price keeps its history and the name is overwritten.
{{ hubsat.history(ref('sat_part'), scd1='name') }}
