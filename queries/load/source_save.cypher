MERGE (s:GdsrunSource {key: $key})
SET s.format = $format, s.fingerprint = $fingerprint, s.is_whole = $is_whole, s.tenants = $tenants, s.total = $total,
    s.load_id = $load_id
