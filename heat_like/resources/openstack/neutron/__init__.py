"""The OS::Neutron types."""
