"""The plain data that the static pass leaves for the engine, and its evaluation."""
