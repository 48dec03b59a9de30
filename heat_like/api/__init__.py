"""Heat's REST API, translated to RPC calls."""
