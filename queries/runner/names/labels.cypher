CALL db.labels() YIELD label
WHERE NOT label STARTS WITH 'Gdsrun'
RETURN collect(label) AS names
