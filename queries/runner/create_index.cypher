CREATE {% if point %}POINT {% endif %}INDEX IF NOT EXISTS FOR (n:{{ label | name }}) ON (n.{{ property | name }})
