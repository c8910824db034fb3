// Projects the purchases of the partition's customers, so no other tenant's purchases shape the result.
// The fixed order and the single thread give the same graph on every run.
MATCH (customer) WHERE id(customer) IN $nodes
WITH customer ORDER BY customer.{{ key | name }}
MATCH (customer)-[:{{ relationship_type | name }}]->(product:{{ product_label | name }})
// The test gives null for a shared product, which has no tenant.
WHERE coalesce({{ in_tenant("product") }}, true)
WITH gds.graph.project(
  $graph, customer, product,
  {sourceNodeLabels: 'Buyer', targetNodeLabels: 'Bought'},
  {undirectedRelationshipTypes: ['*'], readConcurrency: 1}
) AS graph
// GDS holds an undirected relationship once in each direction.
RETURN graph.relationshipCount / 2 AS purchases
