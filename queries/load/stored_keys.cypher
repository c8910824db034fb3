// Reads the key of each node of a label, or with a `type` of each relationship, that a source mirrors. A relationship's key
// begins with those of its ends. With `deletes`, it deletes those of $missing that still have the key that they had.
// Returns: id, key, owner; or with `deletes`: deleted
{% if deletes %}
UNWIND $missing AS missing
{% endif %}
{% if type %}
MATCH (n1:{{ ends[0].label | name }})-[found:{{ type | name }}]->(n2:{{ ends[1].label | name }})
WHERE true
  {% for end in ends if end.tenant %}
  AND {{ ("n1" if end.first == 0 else "n2") | name }}.{{ end.tenant | name }} = $tenants[{{ 0 if end.first == 0 else 1 }}]
  {% endfor %}
{% else %}
MATCH (found:{{ label | name }})
WHERE {{ in_tenant("found") }}
{% endif %}
{% if deletes %}
  AND elementId(found) = missing.id
{% endif %}
WITH *, []
{% for end in ends %}
  {% set node = "n" ~ loop.index %}
  + [{% for key in end["keys"] %}{{ node | name }}.{{ key | name }}{% if not loop.last %}, {% endif %}{% endfor %}]
{% endfor %}
  + [{% for key in keys %}found.{{ key | name }}{% if not loop.last %}, {% endif %}{% endfor %}] AS key
{% if deletes %}
WHERE key = missing.key
DETACH DELETE found
RETURN count(*) AS deleted
{% else %}
RETURN elementId(found) AS id, key, toStringOrNull(coalesce(
  {% for property in tenant_properties %}
  {% if type %}n1.{{ property | name }}, n2.{{ property | name }}, {% endif %}found.{{ property | name }},
  {% endfor %}
  '')) AS owner
{% endif %}
