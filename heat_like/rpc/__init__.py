"""The service and the workers as RPC endpoints, in process or over a broker."""
