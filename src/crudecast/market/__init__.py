"""What a price is a price of: calendars, contracts, events, and the History of it."""
