// The model must be right often enough on the nodes that it has not seen. Otherwise the last predictions stay.
WITH $figures.accuracy AS accuracy WHERE accuracy < $least_accuracy
RETURN accuracy
