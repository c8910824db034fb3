// Counts all relationships of one type.
MATCH ()-[r:{{ type | name }}]->()
RETURN count(r) AS relationships
