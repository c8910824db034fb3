// Returns the bytes of heap to reserve, which is about twice the measured peak of this job's steps.
// FastRP holds three vectors for each node, and recommend.cypher lists the purchases and the similar products.
MATCH (customer) WHERE id(customer) IN $nodes
MATCH (customer)-[:{{ relationship_type | name }}]->(product:{{ product_label | name }})
WITH count(DISTINCT product) AS products, count(*) AS purchases
RETURN 8000000 + (600 + 16 * $dimensions) * (size($nodes) + products)
       + 150 * purchases + 400 * $similar_products * products AS bytes
