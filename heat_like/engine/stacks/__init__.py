"""Stored stacks as requests, runs and queries all see them: their rows, their inputs and their runtime values."""
