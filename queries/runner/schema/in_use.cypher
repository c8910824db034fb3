// Whether any node has what the settings name. Each test stops at the first node that passes it.
{% set nodes %}MATCH (n:{{ label | name }}) WHERE {{ in_tenant("n") }}{% endset %}
RETURN EXISTS { {{ nodes }} } AS nodes,
       [
       {% for property in properties %}
         EXISTS { {{ nodes }} AND n.{{ property | name }} IS NOT NULL }{% if not loop.last %},{% endif +%}
       {% endfor %}
       ] AS properties
