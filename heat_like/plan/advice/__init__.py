"""Warnings of what is needless in a template. Only a check that an author asks for looks for them."""
