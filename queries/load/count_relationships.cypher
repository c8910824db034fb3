MATCH ()-[r:{{ type | name }}]->()
RETURN count(r) AS relationships
