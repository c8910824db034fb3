// Lists the properties of the label's first nodes, with how many of those nodes have each, and how many hold
// a point in it.
// Returns: name, nodes, points
MATCH (n:{{ label | name }})
WITH n LIMIT $most
UNWIND keys(n) AS name
RETURN name, count(*) AS nodes, count(CASE WHEN n[name] IS :: POINT THEN 1 END) AS points
ORDER BY name
