// The events to snap. Add your own conditions here. An event without a stamp is pending.
// Returns: node, key, latitude, longitude, and `present`: a stamped event's links, if only changes are written.
MATCH (e:{{ event_label | name }})
WHERE {{ in_tenant("e") }}
  AND {{ in_region("e") }}
  AND ($resnap <> 'none' OR e.{{ snap_run_id | name }} IS NULL)
WITH e, {{ position("e") }} AS at
RETURN id(e) AS node, e.{{ key | name }} AS key, at.latitude AS latitude, at.longitude AS longitude,
{% if resnap == "changed" %}
       CASE WHEN $resnap = 'changed' AND e.{{ snap_run_id | name }} IS NOT NULL
            THEN [(e)-[link:{{ snapped_to | name }}]->(road) | [id(road), link.metres]] END AS present
{% else %}
       null AS present
{% endif %}
