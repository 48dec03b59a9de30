"""The heat-like command."""
