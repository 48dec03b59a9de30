"""The data files of a provider, and the small language that they are written in."""
