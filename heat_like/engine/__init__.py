"""Runs plans, resolves runtime data, and offers the service's methods."""
