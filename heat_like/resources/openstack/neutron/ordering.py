"""The keys of the implicit dependencies.

A floating IP cannot tell from its own properties which router it needs, and a template may name one router in several
ways, so the keys for interfaces and gateways are not specific.
"""

from collections.abc import Hashable
from typing import Any

INTERFACE, GATEWAY = "router interface", "router gateway"


def subnets_of(network: Any) -> list[Hashable]:
    """Servers await this key too."""
    return [("subnet of", network)] if isinstance(network, Hashable) else []
