SHOW SETTINGS 'server.memory.pagecache.size' YIELD value
RETURN value
