{# Quarantines the node n: it is kept, but its label is replaced by one that records the old name. #}
{% macro quarantine(label) -%}
SET n:GdsrunQuarantine:{{ ("GdsrunWas" ~ label) | name }} REMOVE n:{{ label | name }}
{%- endmacro %}

{# Converts a value to another type, or gives null if that would change how it reads. #}
{% macro converted(value, type) -%}
{% if type == "INTEGER" %}
[new IN [toIntegerOrNull({{ value }})] WHERE new = {{ value }} OR toString(new) = {{ value }}][0]
{%- elif type == "STRING" %}
toStringOrNull({{ value }})
{%- else %}
null
{%- endif %}
{%- endmacro %}
