// Deletes the belongings under a prefix whose groups were deleted more than `$seconds` ago, or all if that is null.
CYPHER replan=skip
MATCH (b:GdsrunBelongings) WHERE b.key STARTS WITH $prefix
  AND ($seconds IS NULL OR b.deleted_at < datetime() - duration({seconds: $seconds}))
DELETE b
