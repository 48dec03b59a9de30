"""Reads a topology: what its nodes ask of a provider, and the order of their operations."""
