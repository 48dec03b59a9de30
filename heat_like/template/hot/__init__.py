"""The Heat Orchestration Template language."""
