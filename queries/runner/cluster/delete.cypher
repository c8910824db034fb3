UNWIND $ids AS id
MATCH (c:{{ cluster_label | name }} {id: id})
WHERE {{ in_tenant("c") }}
DETACH DELETE c
