// Marks a transaction as a run's, so that other connections can find and end it.
CALL tx.setMetaData($tags)
