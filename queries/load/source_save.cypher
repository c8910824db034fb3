// Records what has been loaded of a source, so that `gdsrun build` can skip a file that has not changed.
MERGE (s:GdsrunSource {key: $key})
SET s.format = $format, s.fingerprint = $fingerprint, s.is_whole = $is_whole, s.tenants = $tenants, s.total = $total,
    s.load_id = $load_id, s.has_repeats = $has_repeats, s.sizes = $sizes
