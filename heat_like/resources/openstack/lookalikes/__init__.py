"""Heat's AWS types, as mappings onto those of OpenStack."""
