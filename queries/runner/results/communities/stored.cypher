// What earlier runs left of one region: its communities' nodes, and the ids that an unfinished write had chosen.
OPTIONAL MATCH (r:GdsrunRegion {key: $key})
RETURN coalesce(r.state, 'new') <> 'new' AS was_written, coalesce(r.next_id, 1) AS next_id,
       r.pending_digest AS pending_digest, coalesce(r.pending_ids, []) AS pending_ids,
{% if community_label %}
       COLLECT {
         MATCH (c:{{ community_label | name }})
         WHERE {{ in_tenant("c") }} AND c.id STARTS WITH $prefix AND c.region = $region
         RETURN c.id
       } AS ids
{% else %}
       [] AS ids
{% endif %}
