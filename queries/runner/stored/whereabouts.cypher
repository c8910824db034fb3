// What decides the region of each of the tenant's nodes that have these keys.
MATCH (n:{{ label | name }})
WHERE n.{{ key | name }} IN $keys AND {{ in_tenant("n") }}
WITH n, {% if is_drawn %}{{ position("n") }}{% else %}null{% endif %} AS at
RETURN n.{{ key | name }} AS key, at.latitude AS latitude, at.longitude AS longitude,
       {% if divided_by %}n.{{ divided_by | name }}{% else %}null{% endif %} AS region
