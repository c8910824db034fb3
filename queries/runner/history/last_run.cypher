MATCH (e:GdsrunEntry {key: $key})
RETURN e.last_run AS last_run
