GRANT WRITE ON GRAPH your_database TO your_role;
GRANT NAME MANAGEMENT ON DATABASE your_database TO your_role
