"""How many instances each node has, and which of them belong together.

A node is there once for each instance of its host, times its own `scalable` count. Two instances belong together
unless they stand on different instances of one node.
"""

from __future__ import annotations

from typing import NamedTuple

from heat_like.template.evaluator.nodes import Literal, walk
from heat_like.template.graph import components, find_cycles
from heat_like.template.problems import Problem, over_limit
from heat_like.template.tosca.compiled.expressions import Locate, Read
from heat_like.template.tosca.compiled.specs import PROPERTIES
from heat_like.template.tosca.model.entities import HOSTED_ON, Entity, NodeTemplate, Relationship
from heat_like.template.tosca.static import StaticPass
from heat_like.template.tosca.typesystem.types import key_of

# Which instance it is of each scaled node that it stands on, itself included.
Lineage = dict[NodeTemplate, int]

_LONGEST_NAME = 240


class Instance(NamedTuple):
    """`name` is that of its resource, and `id` its tosca_id."""

    node: NodeTemplate
    name: str
    id: str
    lineage: Lineage


class Link(NamedTuple):
    relationship: Relationship
    id: str
    source: Instance
    target: Instance

    @property
    def lineage(self) -> Lineage:
        return self.source.lineage | self.target.lineage


class Instances:
    def __init__(self, nodes: list[NodeTemplate], static: StaticPass) -> None:
        self._static, self._report = static, static.report
        self.of: dict[NodeTemplate, list[Instance]] = {node: [] for node in nodes}
        self.links: dict[str, list[Link]] = {}
        self._indexes: dict[tuple[NodeTemplate, ...], dict[tuple[int, ...], list[Instance]]] = {}
        self._names: set[str] = set()
        by_name = {node.full_name: node for node in nodes}
        needs = {name: [other.full_name for other in needed_by(node)] for name, node in by_name.items()}
        for cycle in find_cycles(needs):
            message, where = f"these nodes require one another in a circle: {cycle}", by_name[cycle.start].written.where
            self._report.error(Problem(message, where, "CircularDependencyException", on_key=True))
        carriers = {node: _carrier(node) for node in nodes}
        order = components({node.full_name: [on.full_name] if on else [] for node, on in carriers.items()})
        for node in (by_name[name] for names in order for name in names):
            self._multiply(node, carriers[node])
        for node in nodes:
            if by_name[node.full_name] is not node:
                self._report.error(Problem(f'two nodes are named "{node.full_name}"', node.written.where, on_key=True))
            for instance in self.of[node]:
                self._connect(instance)

    def beside(self, node: NodeTemplate, lineage: Lineage) -> list[Instance]:
        """The instances of a node that belong with this lineage."""
        instances = self.of[node]
        if not lineage or not instances or not (shared := [axis for axis in instances[0].lineage if axis in lineage]):
            return instances
        if (key := (node, *shared)) not in self._indexes:
            index = self._indexes[key] = {}
            for instance in instances:
                index.setdefault(tuple(instance.lineage[axis] for axis in shared), []).append(instance)
        return self._indexes[key].get(tuple(lineage[axis] for axis in shared), [])

    def links_beside(self, relationship: Relationship, lineage: Lineage) -> list[Link]:
        return [
            link
            for source in self.beside(relationship.source, lineage)
            for link in self.links[source.name]
            if link.relationship is relationship
            and all(lineage.get(axis, index) == index for axis, index in link.target.lineage.items())
        ]

    def locator(self, lineage: Lineage) -> Locate:
        def locate(entity: Entity) -> list[tuple[str, str]]:
            if isinstance(entity, Relationship):
                return [(link.source.name, link.id) for link in self.links_beside(entity, lineage)]
            return [(one.name, "") for one in self.beside(entity, lineage)] if isinstance(entity, NodeTemplate) else []

        return locate

    def _multiply(self, node: NodeTemplate, carrier: NodeTemplate | None) -> None:
        budget, count, made = self._static.budget, self._count(node), self.of[node]
        bases = [instance.lineage for instance in self.of[carrier]] if carrier else [{}]
        if len(self._names) + len(bases) * count > (most := budget.limits.max_resources):
            raise over_limit(f"the topology would have more than {most} nodes", "max_resources").at(node.written.where)
        if "/" in node.name or not 0 < len(node.full_name) <= _LONGEST_NAME:
            message = f"a node's name has 1 to {_LONGEST_NAME} characters, and no slash"
            self._report.error(Problem(message, node.written.where, on_key=True))
        for base in bases:
            for index in range(count):
                budget.add_resource()
                name = f"{node.full_name}.{len(made)}" if made else node.full_name
                if name in self._names:
                    message = f'"{name}" names both a node and an instance of another'
                    self._report.error(Problem(message, node.written.where, on_key=True))
                self._names.add(name)
                made.append(
                    Instance(node, name, f"{node.full_name}_{len(made)}", base | {node: index} if count > 1 else base)
                )

    def _count(self, node: NodeTemplate) -> int:
        scalable = (
            name for name, own in node.type.capabilities.items() if own.type.is_a("tosca.capabilities.Scalable")
        )
        if (capability := next(scalable, None)) is None:
            return 1
        keys = [key_of(capability, f"{name}_instances") for name in ("min", "default", "max")]
        values = [self._static.value(node, PROPERTIES, key).node for key in keys]
        where = node.written.where.at("capabilities", capability)
        if any(type(part) is Read for value in values for part in walk(value)):
            self._report.error(Problem("a number of instances cannot come from a running node", where))
        if not all(isinstance(value, Literal) and type(value.value) in (int, type(None)) for value in values):
            return 1
        fewest, usual, most = (value.value for value in values if isinstance(value, Literal))
        fewest = 1 if fewest is None else fewest
        count: int = fewest if usual is None else usual
        # The default maximum of 1 does not count against a template that asks for more.
        most = most if most is not None and (most != 1 or keys[2] in node.assigned[PROPERTIES]) else count
        if not 0 <= fewest <= count <= most:
            self._report.error(Problem(f"{node} cannot have {count} instances: it has {fewest} to {most}", where))
            return 1
        return count

    def _connect(self, source: Instance) -> None:
        links = self.links[source.name] = []
        taken: set[str] = set()
        for number, relationship in enumerate(source.node.relationships or ()):
            for target in self.beside(relationship.target, source.lineage):
                self._static.budget.keep(link_id := f"{source.id}--{target.id}", None, copies=10)
                link_id += f"--{number}" if link_id in taken else ""
                taken.add(link_id)
                links.append(Link(relationship, link_id, source, target))


def needed_by(node: NodeTemplate) -> list[NodeTemplate]:
    """The nodes that must have started before it is created. A substitution waits for what its node requires."""
    needed = [*(link.target for link in node.relationships or ()), *node.after]
    outer = node.part.outer
    while outer:
        needed += [link.target for link in outer.relationships or ()]
        outer = outer.part.outer
    return needed


def host_of(node: NodeTemplate) -> NodeTemplate | None:
    return next((link.target for link in node.relationships or () if link.type.is_a(HOSTED_ON)), None)


def _carrier(node: NodeTemplate) -> NodeTemplate | None:
    """The node for each of whose instances this one is there."""
    host, outer = host_of(node), node.part.outer
    return outer if outer and not (host and host.full_name.startswith(node.part.prefix)) else host
