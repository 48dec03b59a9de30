"""Requests that change nothing."""
