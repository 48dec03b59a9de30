"""Makes the subjects of the nodes that a provider has to supply: networks, ports, volumes and servers."""

from __future__ import annotations

import hashlib
import re
from typing import Any

from heat_like.template.problems import Problem, over_limit
from heat_like.template.tosca.compiled.specs import ADDRESS, ATTRIBUTES
from heat_like.template.tosca.model.entities import Entity, NodeTemplate, Relationship
from heat_like.translate.mapping.subjects import Given, Subject
from heat_like.translate.steps import pace
from heat_like.translate.topology.properties import Properties
from heat_like.translate.topology.reading import Reader
from heat_like.translate.values import Value

# By normative type: the kind of its subject.
KINDS = {
    "tosca.nodes.Compute": "compute",
    "tosca.nodes.network.Network": "network",
    "tosca.nodes.network.Port": "port",
    "tosca.nodes.Storage.BlockStorage": "volume",
}
LINKS_TO, BINDS_TO = "tosca.relationships.network.LinksTo", "tosca.relationships.network.BindsTo"
ATTACHES_TO = "tosca.relationships.AttachesTo"
_LONGEST_LABEL = 40


class Subjects:
    """`of` has the subject of each node, and `running` that of each instance: for a Compute, a server.

    `given` lists all that a mapping has to express. `prefix` goes before the names that must be unique in an account.
    """

    def __init__(self, reader: Reader, prefix: Value) -> None:
        self.reader, self._prefix = reader, prefix
        self.all: list[Subject] = []
        self.given: list[Given] = []
        self.of: dict[NodeTemplate, Subject] = {}
        self.running: dict[str, Subject] = {}
        # By server: its ports, each with its keys in the attributes `networks` and `ports`.
        self.interfaces: dict[Subject, list[tuple[str, str, Subject]]] = {}
        self._properties: dict[Entity, Properties] = {}
        self._labels: dict[str, set[str]] = {}

    def properties(self, entity: Entity) -> Properties:
        if entity not in self._properties:
            node = entity.source if isinstance(entity, Relationship) else entity
            assert isinstance(node, NodeTemplate)
            self._properties[entity] = Properties(self.reader, entity, node.full_name, self.given)
        return self._properties[entity]

    def add(self, kind: str, node: NodeTemplate, name: str, suffix: str = "", instance: str | None = None) -> Subject:
        subject = Subject(kind, node.full_name, node.written.where, suffix, instance)
        self.all.append(subject)
        pace()
        # Few subjects make no resource.
        if len(self.all) > 2 * (most := self.reader.topology.static.budget.limits.max_resources):
            raise over_limit(f"the topology would have more than {most} resources", "max_resources").at(subject.where)
        if kind != "rule":
            first_name, own = self.reader.first_name, node.full_name
            name = first_name(name) if kind == "attachment" else first_name(own) + name.removeprefix(own)
        # A rule's label names a port of its own node.
        label = self._label(f"{kind} {node.full_name}" if kind == "rule" else kind, name)
        word = name if re.fullmatch(r"[\w-]{1,100}", name, re.ASCII) else label
        return subject.say(name=name, label=label, word=word, prefix=self._prefix)

    def add_node(self, kind: str, node: NodeTemplate) -> Subject:
        self.of[node] = subject = self.add(kind, node, node.full_name)
        instances = self.reader.topology.multiplied.of[node]
        if not instances:
            self.reader.incomplete.add(node.full_name)
        if kind != "compute":
            self.running |= {instance.name: subject for instance in instances}
            if len(instances) != 1:
                self.refuse(node, f"it would have {len(instances)} instances, and only a Compute can be scaled")
        return subject

    def targets(self, node: NodeTemplate, relationship: str, kind: str) -> list[tuple[Relationship, Subject]]:
        found = []
        for link in node.relationships or ():
            if link.type.is_a(relationship):
                if (subject := self.of.get(link.target)) and subject.kind == kind:
                    found.append((link, subject))
                else:
                    wanted = next(name for name, own in KINDS.items() if own == kind)
                    self.refuse(node, f'its requirement "{link.requirement}" must lead to a {wanted}', link)
        return found

    def refuse(self, node: NodeTemplate, cause: str, link: Relationship | None = None) -> None:
        self.reader.incomplete.add(node.full_name)
        where = (link.assignment if link else node.written).where
        self.reader.report.error(Problem(f'the node "{node.full_name}": {cause}', where, on_key=True))

    def _label(self, among: str, name: Any) -> str:
        """The name as a label of DNS, which no other subject of its kind has."""
        taken, label = self._labels.setdefault(among, set()), re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")
        label = label if label[:1].isalpha() else f"n-{label}".rstrip("-")
        if label in taken or len(label) > _LONGEST_LABEL:
            label = f"{label[: _LONGEST_LABEL - 9].rstrip('-')}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        taken.add(label)
        return label


def exists_already(node: NodeTemplate) -> bool:
    """As in xOpera's templates: an attribute says how things are, where a property asks for something."""
    return node.type.is_a("tosca.nodes.Compute") and ADDRESS in node.assigned[ATTRIBUTES]


def kind_of(node: NodeTemplate) -> str | None:
    """A node that a topology substitutes for is made of that topology's."""
    if node.inner or exists_already(node):
        return None
    return next((kind for name, kind in KINDS.items() if node.type.is_a(name)), None)
