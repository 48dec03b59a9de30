"""Runs a real cluster under faults, and judges it from outside. Start it with `python -m tools.chaos`."""
