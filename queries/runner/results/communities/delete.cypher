UNWIND $ids AS id
MATCH (c:{{ community_label | name }} {id: id})
WHERE {{ in_tenant("c") }}
DETACH DELETE c
