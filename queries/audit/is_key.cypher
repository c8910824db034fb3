// Tests whether every node of the label has these properties, and no two agree in all of them.
// Returns: unique
MATCH (n:{{ label | name }})
WITH [{% for part in key %}n.{{ part | name }}{% if not loop.last %}, {% endif %}{% endfor %}] AS key
RETURN count(DISTINCT CASE WHEN none(part IN key WHERE part IS NULL) THEN key END) = count(*) AS unique
