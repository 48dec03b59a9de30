"""The types of Nova."""
