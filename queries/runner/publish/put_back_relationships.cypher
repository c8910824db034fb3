// Makes users' relationships of one kind again. The other end is found by its identifying properties. If several nodes
// have those, it is the one that still has the same node id. A relationship that is there already is not doubled.
UNWIND $links AS link
MATCH (c:{{ label | name }} {id: link.id})
WHERE {{ in_tenant("c") }}
MATCH (found{% if other_label %}:{{ other_label | name }}{% endif %} { {% for property in identity %}{{ property | name }}: link.identity[{{ loop.index0 }}]{% if not loop.last %}, {% endif %}{% endfor %} })
{% if not identity %}
WHERE id(found) = link.other AND keys(found) = []
{% elif tenant and tenant not in identity %}
WHERE coalesce({{ in_tenant("found") }}, true)
{% endif %}
WITH c, link, collect(found) AS candidates
UNWIND [found IN candidates WHERE size(candidates) = 1 OR id(found) = link.other] AS other
{% set relationship %}(c){% if not is_outgoing %}<{% endif %}-[r:{{ type | name }}]-{% if is_outgoing %}>{% endif %}(other){% endset %}
WITH c, other, link, EXISTS { {{ relationship }} WHERE properties(r) = link.properties } AS is_there
FOREACH (_ IN CASE WHEN is_there THEN [] ELSE [1] END | CREATE {{ relationship }} SET r = link.properties)
RETURN count(*) AS found
