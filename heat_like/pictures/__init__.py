"""Draws the graph of a stack or a template."""
