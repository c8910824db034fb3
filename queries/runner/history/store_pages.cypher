// A page's key ends in a digest of its rows, so a page that exists already is left as it is.
CYPHER replan=skip
UNWIND range(0, size($keys) - 1) AS i
MERGE (p:GdsrunPage {key: $keys[i]}) ON CREATE SET p.format = $format, p.bytes = $bytes[i]
