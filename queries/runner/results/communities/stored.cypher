// What earlier runs left of one region: its communities' nodes, and the ids that an unfinished write had chosen.
OPTIONAL MATCH (r:GdsrunRegion {key: $key})
RETURN coalesce(r.state, 'new') <> 'new' AS was_written, coalesce(r.next_id, 1) AS next_id,
       r.pending_digest AS pending_digest, coalesce(r.pending_ids, []) AS pending_ids,
       r.summary AS summary_json, toString(r.state_at) AS written_at,
{% if community_label %}
       COLLECT {
         MATCH (c:{{ community_label | name }})
         WHERE {{ in_tenant("c") }} AND c.region = $region
           AND (c.id STARTS WITH $prefix{% if named_by %} OR c.{{ named_by | name }} IS NOT NULL{% endif %})
         RETURN {id: c.id, size: toIntegerOrNull(c.size),
                 centroid: [at IN [c.centroid] WHERE at IS :: POINT NOT NULL | [at.x, at.y]][0]}
       } AS nodes
{% else %}
       [] AS nodes
{% endif %}
