"""TOSCA Simple Profile in YAML."""
