{# Identifiers and literals in the engine's syntax. #}

{# Returns `sql`, which has a user's SQL, name or text, between two comments. format_sql does not indent the lines between them. #}
{% macro mark_verbatim(sql) %}
    {% do return('/* verbatim */' ~ sql ~ '/* end verbatim */') %}
{% endmacro %}


{# Returns `name`, quoted if it may be reserved. Any single word may be, now or in a later engine version. Snake-case names are reserved
   only with a few prefixes. #}
{% macro quote_identifier(name) %}
    {% if modules.re.match('(?!(current|session|system|try|pivot|grouping|json|merge)_)[a-z][a-z0-9]*(_[a-z0-9]+)+$', name)
        and '\n' not in name %}
        {% do return(name) %}
    {% endif %}
    {% set quote_character = hubsat.get_capabilities()['quote'] %}
    {% set sql = quote_character ~ name | replace(quote_character, quote_character * 2) ~ quote_character %}
    {% do return(hubsat.mark_verbatim(sql) if '\n' in name else sql) %}
{% endmacro %}


{% macro get_string_literal(text) %}
    {% set sql = hubsat.get_primitive('get_string_literal')(text | string) %}
    {% do return(hubsat.mark_verbatim(sql) if '\n' in sql else sql) %}
{% endmacro %}


{% macro get_timestamp_literal(text) %}
    {% do return(hubsat.get_capabilities()['time'].partition('(')[0] ~ " '" ~ text ~ "'") %}
{% endmacro %}


{% macro cast_to_text(value) %}
    {% set capabilities = hubsat.get_capabilities() %}
    {% do return(capabilities['text_cast'] ~ '(' ~ value ~ ' as ' ~ capabilities['text'] ~ ')') %}
{% endmacro %}


{# Returns a `pattern` for the letters whose uppercase may be several letters. Those in `small` also have a single one, in `capital`.
   Those in `kept` had no uppercase before Unicode 16, and a key must not change with the engine's version. #}
{% macro get_special_casing_characters() %}
    {% do return({'kept': 'ƛɤꟓꟕ', 'pattern': '[ƛɤꟓꟕßŉǰΐΰևẖ-ẚὐ-ῼﬀ-ﬗ]',
        'small': 'ᾀᾁᾂᾃᾄᾅᾆᾇᾐᾑᾒᾓᾔᾕᾖᾗᾠᾡᾢᾣᾤᾥᾦᾧᾳῃῳ', 'capital': 'ᾈᾉᾊᾋᾌᾍᾎᾏᾘᾙᾚᾛᾜᾝᾞᾟᾨᾩᾪᾫᾬᾭᾮᾯᾼῌῼ'}) %}
{% endmacro %}
