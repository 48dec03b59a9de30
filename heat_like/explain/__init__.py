"""Traces a value of a template back to where it came from."""
