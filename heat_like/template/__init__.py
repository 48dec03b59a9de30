"""From text to Blueprint: loading, the languages and their versions, parameters, environments and functions."""
