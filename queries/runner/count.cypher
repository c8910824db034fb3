MATCH (n:{{ label | name }})
RETURN count(n) AS nodes
