// Finds out whether a step returns a column. This is only explained, never run. The runner puts the step's text in
// the place of the parameter.
CALL () {
$statement
}
RETURN {{ column | name }}
