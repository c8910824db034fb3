// The nodes of a tenant's groups, in all regions.
MATCH (c:{{ label | name }})
WHERE {{ in_tenant("c") }} AND c.region IS NOT NULL
RETURN toString(c.id) AS id, toString(c.region) AS region, properties(c) AS properties
