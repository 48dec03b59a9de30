"""Gives the rows of a resource another name, and keeps them in step with templates that have either."""
