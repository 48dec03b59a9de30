"""Requests that change something. Each commits rows, most often a new goal, and needs no lease."""
