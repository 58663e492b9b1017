"""Models of the chance of a rise."""
