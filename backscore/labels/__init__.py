"""Labels: where they came from, which to ask for, and which may be looked at."""
