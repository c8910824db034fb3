// Counts the label's nodes that no constraint covers through another label. It also lists the properties of
// the label's first node, as candidates for a key.
MATCH (n:{{ label | name }})
WHERE none(other IN labels(n) WHERE other IN $guarded)
RETURN count(*) AS count, COLLECT { MATCH (first:{{ label | name }}) WITH first LIMIT 1 UNWIND keys(first) AS name RETURN name ORDER BY size(name), name } AS properties
