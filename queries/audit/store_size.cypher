// Estimates the store's size in bytes, which Cypher cannot ask for. In the record format a node takes 15
// bytes and a relationship 34, and a property, with its share of the indexes, seldom under 20.
CALL () { MATCH (n) WITH n LIMIT 10000 RETURN coalesce(avg(size(keys(n))), 0) AS on_a_node }
CALL () { MATCH ()-[r]->() WITH r LIMIT 10000 RETURN coalesce(avg(size(keys(r))), 0) AS on_a_relationship }
CALL () { MATCH (n) RETURN count(n) AS nodes }
CALL () { MATCH ()-[r]->() RETURN count(r) AS relationships }
RETURN toInteger(nodes * (15 + 20 * on_a_node) + relationships * (34 + 20 * on_a_relationship)) AS bytes
