"""Models of whole paths."""
