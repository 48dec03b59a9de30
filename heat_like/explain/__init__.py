"""Traces a value of a template back to where it came from.

`explainer` is the way in. `addresses` turns a path into a `Lead`: a value, and a way to get the leads of its sources.
`walk` follows those, as far as a person can read. `sections` makes the leads of what has a name, and `snippets` and
`functions` those of what is written under it. `stacks` opens the nested stacks on the way.
"""
