"""Running the processes, and seeing how they do."""
