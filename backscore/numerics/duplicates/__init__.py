"""Near-duplicate texts, found without a database. `grouping` is the way in."""
