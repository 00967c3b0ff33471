"""Statistics and text algorithms: arrays in, arrays out."""
