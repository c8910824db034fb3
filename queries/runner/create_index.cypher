CREATE {% if point %}POINT {% endif %}INDEX IF NOT EXISTS FOR (n:{{ label | name }}) ON ({% for property in properties %}n.{{ property | name }}{% if not loop.last %}, {% endif %}{% endfor %})
