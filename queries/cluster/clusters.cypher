// One node for each of the region's clusters. It is written before its members.
UNWIND $clusters AS cluster
MERGE (c:{{ cluster_label | name }} { {% if tenant %}{{ tenant | name }}: $tenant, {% endif %}id: cluster.id })
SET c.region = $region, c.size = cluster.size, c.centroid = cluster.centroid, c.outline = cluster.outline
