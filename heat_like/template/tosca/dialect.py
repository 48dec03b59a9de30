"""What a provider adds to TOSCA. This one adds nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from heat_like.template.definitions import Definitions

if TYPE_CHECKING:
    from heat_like.template.tosca.topology import Topology
    from heat_like.template.tosca.typesystem.types import Type


class Dialect:
    """All instances of one class have the same types."""

    def is_built_in(self, file: str) -> bool:
        """Whether an import or an implementation of this name needs no file."""
        return False

    def amended(self, name: str, snippet: dict[str, Any]) -> dict[str, Any]:
        """The definition of a normative type."""
        return snippet

    def node_type(self, name: str) -> dict[str, Any] | None:
        """The definition of a further one."""
        return None

    def node_type_names(self, like: str) -> list[str]:
        return []

    def looks_up(self, kind: Type, requirement: str) -> bool:
        """Whether a node filter of this requirement chooses among the objects of a cloud, not among the nodes."""
        return False

    def definitions(self, topology: Topology) -> Definitions:
        return Definitions(outputs=topology.outputs, topology=topology, tell=topology.tell)
