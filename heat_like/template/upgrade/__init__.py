"""Rewrites a template for a newer version: first its data, then its text, and last the check that nothing changed."""
