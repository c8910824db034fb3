// The nodes that a result leads to. One without a tenant, such as a shared product, is anyone's.
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
RETURN node, n.{{ to_key | name }} AS key,
       n:{{ to | name }} AND coalesce({{ in_tenant("n") }}, true) AS is_allowed
