// The nodes at which a result's relationships end. Any tenant may link to a node without a tenant, such as a shared
// product.
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
RETURN node, n.{{ to_key | name }} AS key,
       n:{{ to | name }} AND coalesce({{ in_tenant("n") }}, true) AS is_allowed
