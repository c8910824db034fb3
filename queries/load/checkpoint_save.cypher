MERGE (c:GdsrunCheckpoint {key: $key})
SET c.format = $format, c.source = $source, c.target = $target, c.line = $line, c.total = $total, c.saved_at = datetime()
