{# A clause that goes into a user's writing step. It fails if the step changes a node of another tenant, or a relationship
   at one. Cypher cannot raise an error, so it asks for a date that is none. The 0 lets the list take values of any type. #}
FOREACH (gdsrun_fault IN [gdsrun_node IN
    reduce(gdsrun_all = [], gdsrun_one IN [{% for variable in variables %}{{ variable | name }}, {% endfor %}0] | gdsrun_all + CASE
      WHEN gdsrun_one IS :: NODE NOT NULL THEN [gdsrun_one]
      WHEN gdsrun_one IS :: RELATIONSHIP NOT NULL THEN [startNode(gdsrun_one), endNode(gdsrun_one)]
      WHEN gdsrun_one IS :: PATH NOT NULL THEN nodes(gdsrun_one)
      ELSE [] END)
    WHERE gdsrun_node.{{ tenant | name }} <> $tenant{% if shared %} AND NOT gdsrun_node:{{ shared | name }}{% endif +%}
    | date('gdsrun: another tenant: ' + coalesce(toStringOrNull(gdsrun_node.{{ tenant | name }}), '?'))] | DELETE null)
