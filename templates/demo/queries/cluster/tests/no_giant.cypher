// A test is a read that must return no row. If one cluster holds half of a region, nothing is written.
WITH $figures AS figures
WHERE figures.largest > figures.points / 2
RETURN figures.largest AS largest, figures.points AS points
