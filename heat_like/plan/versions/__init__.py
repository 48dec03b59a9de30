"""The installed template versions, the templates whose versions count, and upgrades."""
