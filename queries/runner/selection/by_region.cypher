// Sums up a whole tenant's selection for each value of its region property. The runner puts the selection's text in
// the place of the parameter. Like a run, it takes (0, 0) for a missing position.
CALL () {
$statement
}
MATCH (n) WHERE id(n) = node
{% if has_positions %}
WITH n.{{ property | name }} AS value, CASE WHEN latitude <> 0 OR longitude <> 0 THEN latitude END AS usable
RETURN value, count(usable) AS points, count(*) - count(usable) AS invalid, min(usable) AS south, max(usable) AS north
{% else %}
RETURN n.{{ property | name }} AS value, count(*) AS points, 0 AS invalid, null AS south, null AS north
{% endif %}
