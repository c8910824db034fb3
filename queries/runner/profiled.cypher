// Before it projects, GDS has the statement planned once more with EXPLAIN, only to size its progress log. That plan
// lacks the parameters and so is never cached, which costs most of a small projection's time. EXPLAIN cannot stand
// before PROFILE, and GDS then goes on without it. The runner puts the step's text in the place of the parameter.
PROFILE
$statement
