SHOW INDEXES YIELD name, state, labelsOrTypes, failureMessage, createStatement
WHERE state = 'FAILED'
RETURN name, coalesce(labelsOrTypes, []) AS labels, failureMessage AS reason, createStatement AS statement
