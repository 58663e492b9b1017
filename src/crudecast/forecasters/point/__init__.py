"""Models of the price itself."""
