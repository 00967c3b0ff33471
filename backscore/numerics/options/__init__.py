"""Calibrating the whole distribution of a question that has options."""
