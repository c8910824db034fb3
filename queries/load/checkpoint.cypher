// Reads the line up to which an unfinished load got. All columns are null if it has no checkpoint.
OPTIONAL MATCH (c:GdsrunCheckpoint {key: $key})
RETURN c.format AS format, c.line AS line, c.total AS total
