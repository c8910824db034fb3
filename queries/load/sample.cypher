// Reads some stored values of a property, which show its type.
// Returns: value
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }} AND n.{{ property | name }} IS NOT NULL
RETURN n.{{ property | name }} AS value
LIMIT $most
