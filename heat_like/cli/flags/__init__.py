"""The commands and their flags, which are those of the openstack command."""
