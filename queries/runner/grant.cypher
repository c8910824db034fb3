{% if names %}
GRANT NAME MANAGEMENT ON DATABASE {{ database | name }} TO your_role
{% else %}
GRANT WRITE ON GRAPH {{ database | name }} TO your_role
{% endif %}
