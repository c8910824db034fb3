// Writes one node for each of the region's communities, before their members are written.
UNWIND range(0, size($ids) - 1) AS i
MERGE (c:{{ community_label | name }} { {% if tenant %}{{ tenant | name }}: $tenant, {% endif %}id: $ids[i] })
SET c.region = $region, c.size = $sizes[i]
