"""From text to Blueprint: loading, version negotiation, parameters, environments and functions."""
