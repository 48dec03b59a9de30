"""The type for the objects of Kubernetes, on its official client."""
