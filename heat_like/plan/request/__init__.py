"""What a request brings: a template, its files, its environments and its provider."""
