"""From labels to a new map: who is before the cutoff, whether a refit is due, and the attempt itself."""
