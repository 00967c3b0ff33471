"""Maps once they exist: their JSON format, their versions, and their release."""
