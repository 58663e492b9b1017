"""Models of its distribution."""
