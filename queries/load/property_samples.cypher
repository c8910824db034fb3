// For each property of the first nodes or relationships, a few values of each type that it has. With `names`, it
// reads the first that have one of those properties.
{% if type is defined %}
MATCH ()-[n:{{ type | name }}]->()
WHERE true
{% else %}
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }}
{% endif %}
{% if names %}
  AND (false{% for property in names %} OR n.{{ property | name }} IS NOT NULL{% endfor %})
{% endif %}
WITH n LIMIT $most
UNWIND keys(n) AS name
WITH name, valueType(n[name]) AS type, collect(DISTINCT n[name])[..3] AS values
UNWIND values AS value
RETURN name, collect(value) AS sample
