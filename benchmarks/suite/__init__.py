"""One module for each named benchmark. Each has a `run(lab)`, and a docstring that gives its method."""
