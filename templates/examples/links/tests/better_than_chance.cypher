// The model must tell the relationships that it has not seen from pairs that have none. Otherwise the last suggestions stay.
WITH $figures.aucpr AS aucpr WHERE aucpr < $least_aucpr
RETURN aucpr
