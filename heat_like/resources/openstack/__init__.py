"""The types of OpenStack, on openstacksdk."""
