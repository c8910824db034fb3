UNWIND $ids AS id
MATCH (c:{{ label | name }} {id: id})
WHERE {{ in_tenant("c") }} AND c.region = $region
DETACH DELETE c
