// Deletes a load's checkpoint, and those that earlier versions of the same file left for the same target.
MATCH (c:GdsrunCheckpoint)
WHERE c.key = $key OR c.source = $source AND c.target = $target
DELETE c
