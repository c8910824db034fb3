OPTIONAL MATCH (c:GdsrunCheckpoint {key: $key})
RETURN c.format AS format, c.line AS line, c.total AS total
