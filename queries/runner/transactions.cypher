// The runs' tagged transactions, oldest first.
SHOW TRANSACTIONS YIELD transactionId, connectionId, metaData, status, currentQuery, startTime
WHERE metaData.gdsrun IS :: STRING NOT NULL
RETURN transactionId AS id, connectionId AS connection, metaData.gdsrun AS run, coalesce(metaData.role, 'work') AS role,
       metaData.scope AS scope, metaData.region AS region,
       metaData.lease AS lease, metaData.ledger AS ledger, metaData.scheme AS scheme,
       coalesce(metaData.bytes, 0) AS bytes, coalesce(metaData.granted, false) AS granted,
       coalesce(metaData.trains, []) AS trains, coalesce(metaData.uses, []) AS uses,
       coalesce(metaData.reads, false) AS reads,
       status STARTS WITH 'Terminated' AS terminated, status STARTS WITH 'Blocked' AS blocked,
       coalesce(currentQuery, '') <> '' OR status STARTS WITH 'Closing' AS busy
ORDER BY datetime(startTime), id
