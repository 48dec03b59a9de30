"""What plug-ins may import: the names in `__all__` of the three modules here. Each imports only its own side."""
