"""Whether a resource or a node is kept, updated or replaced, and the differences that decide it."""
