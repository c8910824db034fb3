// Returns each customer's best products. A product's score is the sum of its similarities to those that the
// customer has bought, so a customer without purchases gets no recommendation.

// First, find the products that are most like each product. kNN's seed holds only on a single thread.
// GDS reports a cosine c as (1 + c) / 2.
CALL gds.knn.stream($graph, {
  nodeLabels: ['Bought'],
  nodeProperties: {embedding: 'COSINE'},
  topK: $similar_products,
  similarityCutoff: (1 + $min_similarity) / 2.0,
  sampleRate: 1.0,
  randomSeed: $seed,
  concurrency: 1
}) YIELD node1, node2, similarity
WITH node1, collect({product: gds.util.asNode(node2), cosine: 2 * similarity - 1}) AS similar
WITH collect(node1) AS products, collect(similar) AS similar

// Then list each customer's purchases as places in those two lists, which takes little memory.
CALL (products) {
  UNWIND range(0, size(products) - 1) AS place
  MATCH (bought) WHERE id(bought) = products[place]
  MATCH (customer)-[:{{ relationship_type | name }}]->(bought) WHERE id(customer) IN $nodes
  RETURN customer, collect(DISTINCT place) AS places
}

// Last, keep the best candidates that the customer has not bought. Rounding spares writes of tiny changes.
CALL (customer, places, similar) {
  UNWIND places AS place
  UNWIND similar[place] AS candidate
  WITH candidate.product AS product, sum(candidate.cosine) AS score
  WHERE NOT EXISTS { (customer)-[:{{ relationship_type | name }}]->(product) }
  RETURN product, score ORDER BY score DESC, id(product) LIMIT $recommendations
}
RETURN id(customer) AS node, id(product) AS other, round(score, 1) AS score
