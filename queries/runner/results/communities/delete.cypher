UNWIND $ids AS id
MATCH (c:{{ community_label | name }} {id: id})
WHERE {{ in_tenant("c") }} AND c.region = $region
DETACH DELETE c
