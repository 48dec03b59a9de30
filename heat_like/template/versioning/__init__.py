"""How the versions of a language relate, and which of them a template needs."""
