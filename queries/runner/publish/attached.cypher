// Counts the relationships that would be deleted with these communities' nodes. gdsrun makes none, so they are the
// user's.
UNWIND $ids AS id
MATCH (c:{{ label | name }} {id: id})-[r]-()
WHERE {{ in_tenant("c") }}
RETURN type(r) AS type, count(DISTINCT r) AS relationships, collect(DISTINCT id) AS ids
ORDER BY relationships DESC, type
