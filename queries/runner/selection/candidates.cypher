// The nodes that a selection could have found, and what they hold in the properties that it names.
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }} AND {{ in_region("n") }}
RETURN count(*) AS nodes,
       [
       {% for property in properties %}
         [collect(DISTINCT valueType(n.{{ property | name }})), max(n.{{ property | name }})]{% if not loop.last %},{% endif +%}
       {% endfor %}
       ] AS properties
