// Lists the indexes that have failed, each with the reason and the statement that would create it again.
SHOW INDEXES YIELD name, state, labelsOrTypes, failureMessage, createStatement
WHERE state = 'FAILED'
RETURN name, coalesce(labelsOrTypes, []) AS labels, failureMessage AS reason, createStatement AS statement
