// What is on record of a source's last loads. `load_id` differs after each one that has ended.
OPTIONAL MATCH (s:GdsrunSource {key: $key})
RETURN s.format AS format, s.fingerprint AS fingerprint, coalesce(s.is_whole, false) AS is_whole,
       coalesce(s.tenants, []) AS tenants, coalesce(s.total, 0) AS total, s.load_id AS load_id
