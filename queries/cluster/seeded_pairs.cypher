// With merge = false, once clusters are stored, this stands for the steps that find and project the mutual pairs.
// $partners names each pair once, and each site starts in the community that it was in.
UNWIND range(0, size($partners) - 1) AS site
UNWIND $partners[site] AS partner
WITH gds.graph.project($graph, site, partner, {
       sourceNodeProperties: {start: $starting_communities[site]},
       targetNodeProperties: {start: $starting_communities[partner]},
       relationshipType: 'NEAR'
     }, {undirectedRelationshipTypes: ['NEAR'], readConcurrency: 1}) AS graph
RETURN graph.nodeCount AS sites
