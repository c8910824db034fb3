// Only ever explained. The runner puts a step's text in the place of the parameter.
CALL () {
$statement
}
RETURN {{ column | name }}
