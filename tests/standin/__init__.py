"""A stand-in for Ardana, for tests and benchmarks. Its scores are synthetic, and it says so."""
