"""The OS::Heat types that need no cloud."""
