// Gives a group's node the labels and properties that users had added to it. What it has now stays.
MATCH (c:{{ label | name }} {id: $id})
WHERE {{ in_tenant("c") }}
WITH c, properties(c) AS own
SET c += $properties{% for added in labels %}, c:{{ added | name }}{% endfor +%}
SET c += own
