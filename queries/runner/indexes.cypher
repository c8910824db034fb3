// Lists the indexes on nodes. One that a constraint owns keeps its keys unique.
SHOW INDEXES YIELD name, type, entityType, labelsOrTypes, properties, state, owningConstraint
WHERE entityType = 'NODE' AND size(labelsOrTypes) = 1
RETURN name, type AS kind, labelsOrTypes[0] AS label, properties, state, owningConstraint IS NOT NULL AS unique
