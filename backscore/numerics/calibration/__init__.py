"""Fitting maps, judging them and choosing thresholds: plain functions on arrays."""
