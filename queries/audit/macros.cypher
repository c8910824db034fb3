{# Takes the node n out of its label, and keeps it. #}
{% macro quarantine(label) -%}
SET n:GdsrunQuarantine:{{ ("GdsrunWas" ~ label) | name }} REMOVE n:{{ label | name }}
{%- endmacro %}

{# The value in another type, or null if that would change how it reads. #}
{% macro converted(value, type) -%}
{% if type == "INTEGER" %}
[new IN [toIntegerOrNull({{ value }})] WHERE new = {{ value }} OR toString(new) = {{ value }}][0]
{%- elif type == "STRING" %}
toStringOrNull({{ value }})
{%- else %}
null
{%- endif %}
{%- endmacro %}
