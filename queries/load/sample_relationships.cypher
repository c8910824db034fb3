// Reads some stored values of a relationship's key, which show its type.
MATCH ()-[r:{{ type | name }}]->()
WITH r LIMIT 1000
RETURN collect(r.{{ property | name }}) AS values
