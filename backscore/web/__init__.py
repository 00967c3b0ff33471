"""`backscore serve`: the HTTP API, the labelling page, the live report and metrics."""
