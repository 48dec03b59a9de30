"""TOSCA's functions."""
