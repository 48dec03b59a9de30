"""Writes a translation as the input of another tool."""
