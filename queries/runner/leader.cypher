// The cluster member that takes this database's writes.
CALL dbms.routing.getRoutingTable({address: $address}, $database) YIELD servers
UNWIND [server IN servers WHERE server.role = 'WRITE' | server.addresses[0]] AS address
RETURN address
