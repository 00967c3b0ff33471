"""Columns that hand the model the label, found without a database. `findings` is the way in."""
