// Records the line up to which a file has been loaded, so that the same command can resume there.
MERGE (c:GdsrunCheckpoint {key: $key})
SET c.format = $format, c.source = $source, c.target = $target, c.line = $line, c.total = $total, c.saved_at = datetime()
