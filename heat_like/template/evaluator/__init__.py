"""The tree that a snippet parses to, its one evaluator, and the functions that the languages share."""
