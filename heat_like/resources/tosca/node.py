"""The type of the rows of TOSCA nodes."""

from heat_like.resources.contract import ResourceType


class Node(ResourceType):
    """It does nothing itself: each operation of a node is a step of its own."""

    has_effects = False
    has_open_attributes = True
