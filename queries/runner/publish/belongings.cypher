// What users have added to the nodes of some groups: labels, properties that are not among `$own`, and relationships.
UNWIND $ids AS id
MATCH (c:{{ label | name }} {id: id})
WHERE {{ in_tenant("c") }} AND c.region = $region
WITH id, [label IN labels(c) WHERE label <> $label] AS labels,
     [name IN keys(c) WHERE NOT name IN $own | [name, c[name]]] AS properties,
     [(c)-[r]-(other) | [id(r), type(r), startNode(r) = c, properties(r), id(other), labels(other), properties(other)]] AS relationships
WHERE labels <> [] OR properties <> [] OR relationships <> []
RETURN id, labels, properties, relationships
