{# The rows that one of two CTEs has more often than the other. #}
{% macro differences(found, expected) -%}
select
    'unexpected' as problem,
    *
from (select * from {{ found }} except all select * from {{ expected }}) as surplus
union all
select
    'missing' as problem,
    *
from (select * from {{ expected }} except all select * from {{ found }}) as lacking
{%- endmacro %}
