// Gives each of a batch of groups its node, with these properties, of which a null is removed. After a job's own
// step it makes no node, since that step decides which groups have one.
UNWIND $groups AS group
{% if follows_a_step %}MATCH{% else %}MERGE{% endif %} (c:{{ label | name }} { {% if tenant %}{{ tenant | name }}: $tenant, {% endif %}id: group.id })
SET {% if not follows_a_step %}c.region = $region, {% endif %}c += group.properties
