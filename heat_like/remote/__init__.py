"""A client of the Orchestration REST API, for our server and for Heat."""
