"""The resource type contract, and the types."""
