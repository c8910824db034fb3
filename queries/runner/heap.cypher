// The largest heap that the GDS server may have, and its number of cores.
CALL gds.debug.sysInfo() YIELD key, value
RETURN max(CASE key WHEN 'heapMaxInBytes' THEN value END) AS bytes, max(CASE key WHEN 'availableCPUs' THEN value END) AS cores
