// The events to snap. Add your own conditions here. An event without a stamp is pending.
// Returns: node, key, latitude, longitude
MATCH (e:{{ event_label | name }})
WHERE {{ in_tenant("e") }}
  AND {{ in_region("e") }}
  AND ($resnap <> 'none' OR e.{{ snap_run_id | name }} IS NULL)
WITH e, {{ position("e") }} AS at
RETURN id(e) AS node, e.{{ key | name }} AS key, at.latitude AS latitude, at.longitude AS longitude
