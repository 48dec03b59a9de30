"""`service` has the methods that callers reach: `requests` commit goals, and `queries` only read.

`runs` take a goal through `steps`, and `workers` carry out those that have effects.
"""
