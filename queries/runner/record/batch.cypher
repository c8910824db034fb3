// Counts one batch, and commits with it. Each batch gets a node of its own, so that parallel writers share no lock.
CYPHER replan=skip
CREATE (:GdsrunBatch {format: $format, run: $id, written: $written})
