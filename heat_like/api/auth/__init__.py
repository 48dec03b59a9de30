"""Finds out who sent a request. There is a module for each `auth_strategy`."""
