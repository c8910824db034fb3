{% from "audit/macros.cypher" import quarantine, converted %}
// Lists the types of a property's values, the commonest first, and how many values of each could be integers.
MATCH (n:{{ label | name }})
WITH n.{{ property | name }} AS value WHERE value IS NOT NULL
RETURN replace(valueType(value), ' NOT NULL', '') AS name, count(*) AS count,
       count({{ converted("value" | name, "INTEGER") }}) AS integers
ORDER BY count DESC, name
