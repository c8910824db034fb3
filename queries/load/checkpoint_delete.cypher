// Also those of the file's earlier versions.
MATCH (c:GdsrunCheckpoint)
WHERE c.key = $key OR c.source = $source AND c.target = $target
DELETE c
