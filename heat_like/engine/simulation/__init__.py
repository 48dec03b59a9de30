"""Runs a create on the real engine, with a store in memory and stand-ins for all that has an effect or waits."""
