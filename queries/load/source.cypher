// Reads what `gdsrun build` has recorded of a source's last loads. `load_id` changes whenever a load ends.
OPTIONAL MATCH (s:GdsrunSource {key: $key})
RETURN s.format AS format, s.fingerprint AS fingerprint, coalesce(s.is_whole, false) AS is_whole,
       coalesce(s.tenants, []) AS tenants, coalesce(s.total, 0) AS total, s.load_id AS load_id
