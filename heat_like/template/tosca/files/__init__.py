"""Where the imports and artifacts of a service are, and how they travel in a request."""
