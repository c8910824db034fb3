{# Pieces that follow the schema settings. Each takes the name of a node's variable. #}

{# The node belongs to the tenant. #}
{% macro in_tenant(node) -%}
{% if tenant %}{{ node | name }}.{{ tenant | name }} = $tenant{% else %}true{% endif %}
{%- endmacro %}

{# The node lies in the box around a drawn region. Here `node` is quoted already. #}
{% macro in_bounds(node) -%}
{% if location is string %}
(point.withinBBox({{ node }}.{{ location | name }},
         point({latitude: $south, longitude: $west}), point({latitude: $north, longitude: $east}))
    OR point.withinBBox({{ node }}.{{ location | name }},
         point({latitude: $south, longitude: $west, height: -1e9}), point({latitude: $north, longitude: $east, height: 1e9})))
{%- else %}
{% set longitude %}{{ node }}.{{ location.longitude | name }}{% endset %}
($south <= {{ node }}.{{ location.latitude | name }} <= $north
    AND ($west <= {{ longitude }} <= $east OR $west > $east AND ({{ longitude }} >= $west OR {{ longitude }} <= $east)))
{%- endif %}
{%- endmacro %}

{# The node may belong to the region. The runner then tests its position against the exact border. #}
{% macro in_region(node) -%}
{% set node = node | name %}
{% if selection == "share" %}
id({{ node }}) % $shares = $share
{%- elif selection == "everything" %}
true
{%- elif selection == "nodes" %}
id({{ node }}) IN $nodes
{%- elif selection == "property" %}
{{ node }}.{{ region_property | name }} IN $region_values
{%- elif selection == "unplaced" %}
{# NaN is unequal to itself, so no region can select it. #}
({{ node }}.{{ region_property | name }} IS NULL OR {{ node }}.{{ region_property | name }} <> {{ node }}.{{ region_property | name }})
{%- elif region_without_index %}
{# The planner looks for an index only outside a list. #}
[{{ in_bounds(node) }}][0]
{%- else %}
{{ in_bounds(node) }}
{%- endif %}
{%- endmacro %}

{# The node has the key that was read. Neo4j reuses node ids, so every write by id tests this. #}
{% macro has_key(node, property, read) -%}
({{ node | name }}.{{ property | name }} = {{ read | name }} OR {{ read | name }} IS NULL AND {{ node | name }}.{{ property | name }} IS NULL)
{%- endmacro %}

{# The node's position as a geographic point, or null if it has none. #}
{% macro position(node) -%}
{% set node = node | name %}
{% if location is string and selection is defined and selection == "share" %}
{# The test takes a third of a large read. Without it, any other value than a geographic point fails the statement. #}
{{ node }}.{{ location | name }}
{%- elif location is string %}
[at IN [{{ node }}.{{ location | name }}] WHERE at IS :: POINT | CASE WHEN at.srid IN [4326, 4979] THEN at END][0]
{%- else %}
{% set latitude %}{{ node }}.{{ location.latitude | name }}{% endset %}
{% set longitude %}{{ node }}.{{ location.longitude | name }}{% endset %}
CASE WHEN -90 <= {{ latitude }} <= 90 AND -180 <= {{ longitude }} <= 180
             THEN point({latitude: {{ latitude }}, longitude: {{ longitude }}}) END
{%- endif %}
{%- endmacro %}
