"""From bytes to dated quotes, and from quotes to the History that models receive."""
