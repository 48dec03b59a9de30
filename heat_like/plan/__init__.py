"""Opens a tree of stacks, checks it, and compares what it should hold with its rows."""
