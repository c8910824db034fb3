{% from "audit/macros.cypher" import quarantine, converted %}
// Counts the nodes that have none of the keys in full. Rendered with `fix`, it quarantines them instead.
MATCH (n:{{ label | name }})
WHERE {% for key in keys %}{% if not loop.first %} AND {% endif %}({% for part in key %}{% if not loop.first %} OR {% endif %}n.{{ part | name }} IS NULL{% endfor %}){% endfor +%}
{% if fix %}
{{ quarantine(label) }}
{% else %}
RETURN count(*) AS count
{% endif %}
