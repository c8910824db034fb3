MATCH (b:GdsrunBelongings) WHERE b.key STARTS WITH $prefix
RETURN b.key AS key, b.bytes AS bytes
