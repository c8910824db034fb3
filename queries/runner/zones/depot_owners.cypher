// Finds a depot whose likeliest nodes all belong to other tenants. Each of $depots is [key as text, latitude, longitude].
// A node is likelier if it holds the key in some property, and if it holds the position as a point or as two numbers.
MATCH (n{% for label in labels %}{% if loop.first %}:{% else %}|{% endif %}{{ label | name }}{% endfor %})
WITH n, reduce(held = [], value IN [name IN keys(n) | n[name]] | held + CASE
          WHEN value IS :: POINT THEN [value.x, value.y]
          WHEN value IS :: FLOAT THEN [value]
          WHEN value IS :: INTEGER | STRING THEN [toString(value), toFloatOrNull(value)]
          ELSE [] END) AS held
UNWIND [depot IN $depots WHERE depot[0] IN held OR depot[1] IN held] AS depot
WITH depot[0] AS id, n,
     CASE WHEN depot[0] IN held THEN 1 ELSE 0 END + CASE WHEN depot[1] IN held AND depot[2] IN held THEN 2 ELSE 0 END AS likeness
WHERE likeness > 0
WITH id, max([likeness, coalesce({{ in_tenant("n") }}, true), n.{{ tenant | name }}]) AS best
WHERE NOT best[1]
RETURN id, best[2] AS tenant
ORDER BY id
LIMIT 1
