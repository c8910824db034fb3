{% set properties = [location] if location is string else [location.latitude, location.longitude] %}
// Counts the nodes whose position is (0, 0) or not geographic. Rendered with `fix`, it instead renames the
// position's properties to end in _rejected.
MATCH (n:{{ label | name }})
WHERE {% for property in properties %}{% if not loop.first %} OR {% endif %}n.{{ property | name }} IS NOT NULL{% endfor +%}
WITH n, {{ position("n") }} AS at
WHERE at IS NULL OR at.latitude = 0 AND at.longitude = 0
{% if fix %}
{% for property in properties %}
SET n.{{ (property ~ "_rejected") | name }} = n.{{ property | name }} REMOVE n.{{ property | name }}
{% endfor %}
{% else %}
RETURN count(*) AS count
{% endif %}
