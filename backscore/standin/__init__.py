"""A stand-in for Ardana, for tests, benchmarks and the demo. Its scores are synthetic, and it says so."""
