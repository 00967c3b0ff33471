"""Talking to an Ardana server, and telling which model is behind it."""
