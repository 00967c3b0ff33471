"""A scoring task: take a slot, then claim, ask and store until the shift is over."""
