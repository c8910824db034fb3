// Commits with the batch that it counts. A node of its own, so that writers side by side share no lock.
CYPHER replan=skip
CREATE (:GdsrunBatch {format: $format, run: $id, written: $written})
