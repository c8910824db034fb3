// Shows that the server answers, or that an open transaction is still alive.
RETURN 1 AS alive
