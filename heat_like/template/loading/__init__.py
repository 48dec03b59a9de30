"""Text to plain values and back, and where each value stands in its file."""
