// Stores what users had added to deleted groups. Null bytes delete that record.
UNWIND range(0, size($keys) - 1) AS i
MERGE (b:GdsrunBelongings {key: $keys[i]})
SET b.format = $format, b.bytes = $bytes[i], b.deleted_at = CASE WHEN $is_new THEN datetime() ELSE b.deleted_at END
WITH b WHERE b.bytes IS NULL
DELETE b
