"""Opens a tree of stacks: the type of each resource, what it should be, and what it waits for."""
