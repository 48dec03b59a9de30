"""What an update would do, worked out from the rows with nothing changed: plans, and Heat's previews."""
