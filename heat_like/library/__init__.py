"""The Python library. `heat_like` lists what is public of it."""
