CALL dbms.killConnections($connections) YIELD connectionId
RETURN count(*) AS closed
