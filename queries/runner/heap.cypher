CALL gds.debug.sysInfo() YIELD key, value
WHERE key = 'heapMaxInBytes'
RETURN value AS bytes
