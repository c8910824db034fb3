// Stores where each community has come from. Properties that the user's own step sets are left to that step.
UNWIND $histories AS history
MATCH (c:{{ community_label | name }} {id: history.id})
WHERE {{ in_tenant("c") }}
SET c.first_seen = coalesce(c.first_seen, datetime(history.first_seen)), c += history.properties
{% if sets_parents %}
SET c.parents = coalesce(history.parents, c.parents, [])
{% endif %}
