// Lists the relationship types in use.
// Returns: name
CALL db.relationshipTypes() YIELD relationshipType
RETURN relationshipType AS name
