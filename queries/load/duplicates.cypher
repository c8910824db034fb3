// How many keys more than one node has. A constraint ignores nodes that lack a part of the key.
// Returns: repeated
MATCH (n:{{ label | name }})
WITH [{% for key in keys %}n.{{ key | name }}{% if not loop.last %}, {% endif %}{% endfor %}] AS key
WHERE all(part IN key WHERE part IS NOT NULL)
WITH key, count(*) AS nodes
WHERE nodes > 1
RETURN count(*) AS repeated
