CREATE CONSTRAINT IF NOT EXISTS FOR (n:{{ label | name }}) REQUIRE ({% for property in properties %}n.{{ property | name }}{% if not loop.last %}, {% endif %}{% endfor %}) IS UNIQUE
