RETURN EXISTS { MATCH (n{% if label %}:{{ label | name }}{% endif %}) WHERE {{ in_tenant("n") }} } AS found
