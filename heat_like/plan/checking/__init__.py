"""Validation of a whole tree, before anything runs."""
