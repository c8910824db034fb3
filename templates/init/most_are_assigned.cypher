// A test is a read that must return no row. This one notices a radius that is too small, or positions that a feed
// has garbled. Without the next line it would stop the region's write, and the run would exit 1.
// gdsrun: warn
WITH $figures AS figures
WHERE figures.points >= 500 AND figures.unassigned > figures.points / 2
RETURN figures.points AS points, figures.unassigned AS unassigned
