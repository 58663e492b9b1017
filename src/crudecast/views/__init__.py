"""Results as documents. A view chooses words and layout, and computes nothing."""
