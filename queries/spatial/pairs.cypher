// With neighbours = "exact", this stands for project, knn and mutual: the runner has found the pairs that chose
// each other. $partners has a list for each site, and names each pair once.
UNWIND range(0, size($partners) - 1) AS site
UNWIND $partners[site] AS partner
WITH gds.graph.project($graph, site, partner, {relationshipType: 'NEAR'},
       {undirectedRelationshipTypes: ['NEAR'], readConcurrency: 1}) AS graph
RETURN graph.nodeCount AS sites
