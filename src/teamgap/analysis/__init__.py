"""Statistics over stored results. Knows no environment by name."""
