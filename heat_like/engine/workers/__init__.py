"""The side that touches the world: it claims intents and runs their resource types."""
