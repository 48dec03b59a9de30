"""The types of Keystone."""
