"""From labels to what is served: refits, versions, releases and comparisons."""
