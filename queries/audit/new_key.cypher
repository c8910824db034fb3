// The fix for a label without a key: gives a random one to each node that lacks the property.
MATCH (n:{{ label | name }}) WHERE n.{{ property | name }} IS NULL
SET n.{{ property | name }} = randomUUID()
