"""The commands for the authors of templates. Given a file, they need no database."""
