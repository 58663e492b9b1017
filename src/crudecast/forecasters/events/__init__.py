"""Models of the size of moves after events."""
