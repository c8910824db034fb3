// Commits with the batch that it counts. A node of its own, so that writers side by side share no lock.
CREATE (:GdsrunBatch {format: $format, run: $id, written: $written})
