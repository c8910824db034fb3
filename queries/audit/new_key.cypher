MATCH (n:{{ label | name }}) WHERE n.{{ property | name }} IS NULL
SET n.{{ property | name }} = randomUUID()
