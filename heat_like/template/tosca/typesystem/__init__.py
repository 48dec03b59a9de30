"""The types that a template can use, what they define, and the check of a value against them."""
