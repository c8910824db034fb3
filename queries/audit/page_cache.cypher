// Reads the configured size of the server's page cache.
SHOW SETTINGS 'server.memory.pagecache.size' YIELD value
RETURN value
