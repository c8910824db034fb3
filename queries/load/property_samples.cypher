// For each property of the first nodes or relationships, a few values of each type that it has.
{% if type is defined %}
MATCH ()-[n:{{ type | name }}]->()
{% else %}
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }}
{% endif %}
WITH n LIMIT $most
UNWIND keys(n) AS name
WITH name, valueType(n[name]) AS type, collect(DISTINCT n[name])[..3] AS values
UNWIND values AS value
RETURN name, collect(value) AS sample
