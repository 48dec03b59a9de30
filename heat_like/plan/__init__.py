"""What a tree of stacks should hold, and how that differs from its rows."""
