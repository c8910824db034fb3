// Lists the live runs by their presence. Dry runs have no record, and are known only in this way.
SHOW TRANSACTIONS YIELD metaData, status, startTime
WHERE metaData.gdsrun IS :: STRING NOT NULL AND metaData.role = 'presence' AND NOT status STARTS WITH 'Terminated'
RETURN metaData.format AS format, metaData.gdsrun AS run_id, metaData.job AS job, metaData.tenant AS tenant,
       metaData.holder AS holder, datetime(startTime).epochMillis AS started, null AS finished, 'running' AS status,
       null AS exit_status, 0 AS written, '[]' AS regions, metaData.takes_turns IS NOT NULL AS takes_turns
