// Lists the labels in use, without gdsrun's own.
CALL db.labels() YIELD label
WITH label WHERE NOT label STARTS WITH 'Gdsrun'
RETURN label ORDER BY label
