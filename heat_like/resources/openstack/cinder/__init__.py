"""The types of Cinder."""
