// Packs eight of a step's rows into each record. The runner puts the step's text in the place of the parameter.
CALL () {
$statement
}
WITH collect([{% for column in columns %}{{ column | name }}{% if not loop.last %}, {% endif %}{% endfor %}]) AS rows
UNWIND range(0, size(rows) - 1, 8) AS first
RETURN rows[first..first + 8] AS rows
