RETURN EXISTS { MATCH (n:{{ label | name }}) WHERE {{ in_tenant("n") }} } AS found
