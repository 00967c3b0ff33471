"""Reading help desk exports and writing result files. Nothing here knows of the database."""
