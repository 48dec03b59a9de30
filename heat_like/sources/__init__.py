"""Reads templates, environments and CSARs from the user's disk, and the URLs that they name."""
