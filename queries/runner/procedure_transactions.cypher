// The transactions that procedures have opened for themselves. They carry no tags, and outlive their caller.
SHOW TRANSACTIONS YIELD transactionId, protocol, username
WHERE protocol = 'embedded' AND username <> ''
RETURN collect(transactionId) AS ids
