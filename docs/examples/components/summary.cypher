// One row, so it enters the report.
CALL gds.wcc.mutate($graph, {mutateProperty: 'component'}) YIELD componentCount, componentDistribution
RETURN componentCount AS components, componentDistribution.max AS largest
