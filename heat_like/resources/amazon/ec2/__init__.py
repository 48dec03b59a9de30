"""The types of EC2."""
