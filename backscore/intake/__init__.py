"""Cases and labels on their way in, and the checks before model time is spent on them."""
