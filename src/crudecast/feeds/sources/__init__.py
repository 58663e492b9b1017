"""Files, addresses, services and named sources."""
