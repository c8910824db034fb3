// Reads what `gdsrun build` has recorded of a source's last loads. `load_id` changes whenever a load ends, and
// `fingerprint` has the digests of all parts, with spaces between them.
OPTIONAL MATCH (s:GdsrunSource {key: $key})
RETURN s.format AS format, coalesce(split(s.fingerprint, ' '), []) AS parts, coalesce(s.has_repeats, false) AS has_repeats,
       coalesce(s.sizes, '') AS sizes, coalesce(s.is_whole, false) AS is_whole, coalesce(s.tenants, []) AS tenants,
       coalesce(s.total, 0) AS total, s.load_id AS load_id
