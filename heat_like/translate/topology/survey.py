"""Looks over a topology before it is translated: which nodes take part, what they need, and what cannot be done."""

from collections.abc import Iterator

from heat_like import entry_points
from heat_like.template.evaluator.nodes import Node, walk
from heat_like.template.problems import Problem, Report, unknown_name
from heat_like.template.tosca.actions.operations import Call
from heat_like.template.tosca.compiled.expressions import Read
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, DEPLOY, UNDEPLOY
from heat_like.template.tosca.model.entities import Entity, NodeTemplate
from heat_like.template.tosca.model.instances import host_of
from heat_like.template.tosca.model.parts import output_value
from heat_like.template.tosca.static import Context
from heat_like.template.tosca.topology import Topology
from heat_like.translate.dialect import provider_type_of
from heat_like.translate.mapping.provider import Provider
from heat_like.translate.topology.lifecycle import LIFECYCLE, is_add_host
from heat_like.translate.topology.subjects import exists_already, kind_of
from heat_like.translate.topology.supply import ONLY_ELSEWHERE, PUBLIC

# No provider has these, so only a node's own `create` can make one.
_UNMAPPED = ("Abstract.Compute", "Abstract.Storage", "LoadBalancer", "Container.Application", "Container.Runtime")


class Survey:
    """`nodes` are those of this provider, `hosts` the servers on which operations run."""

    def __init__(self, topology: Topology, provider: Provider, report: Report) -> None:
        self._topology, self._provider, self._report = topology, provider, report
        self.nodes = [node for node in topology.nodes if self._takes_part(node)]
        links = [link for node in self.nodes for link in node.relationships or () if self._takes_part(link.target)]
        self._entities: list[Entity] = [*self.nodes, *links]
        self.hosts = {call.hosts[0] for call in self._running_calls() if call.hosts and _is_supplied(call.hosts[0])}

    def publicly_read(self) -> set[NodeTemplate]:
        """The nodes whose public address something reads."""
        topology, static = self._topology, self._topology.static
        entities = set(self._entities)
        trees: list[Node] = [folded.node for slot, folded in static.known.items() if slot[0] in entities]
        trees += [node for call in self._running_calls() for node in call.inputs.values()]
        trees += [
            static.fold(output_value(one), Context(static, topology.part)) for one in topology.part.outputs.values()
        ]
        targets = (target for tree in trees for part in walk(tree) if isinstance(part, Read) for target in part.targets)
        read = {entity for entity, *place in targets if place == [ATTRIBUTES, PUBLIC]}
        return {node for node in self.nodes if node in read}

    def check(self) -> None:
        report, title = self._report, self._provider.title
        for part in self._topology.parts:
            for policy in part.policies.values():
                report.error(Problem(f"{title} cannot express {policy}", policy.written.where, on_key=True))
            for name, written in part.workflows.items():
                if name in (DEPLOY, UNDEPLOY):
                    message = (
                        f'a translation takes its order from the requirements, and cannot run the workflow "{name}"'
                    )
                    report.error(Problem(message, written.where, on_key=True))
                else:
                    message = f'nothing in a translation runs the workflow "{name}"'
                    report.warn(Problem(message, written.where, on_key=True))
        for node in self.nodes:
            self._check_node(node)
        for entity in self._entities:
            for name, call in self._topology.calls[entity].items():
                if name not in LIFECYCLE:
                    message = f"nothing in a translation runs {name} of {entity}"
                    report.warn(Problem(message, call.operation.where, on_key=True))
                elif is_add_host(call) and not self.hosts:
                    message = f"{call.primary} of {entity} is left out: no operation runs on a server"
                    report.warn(Problem(message, call.operation.where, on_key=True))
        if not any("host" in own for own in self._provider.types.values()):
            for call in (call for call in self._running_calls() if call.hosts and call.hosts[0] in self.hosts):
                message = (
                    f"{title} cannot express {call.name} of {call.entity}: {call.hosts[0]} is no machine to log in to"
                )
                report.error(Problem(message, call.operation.where, hint=ONLY_ELSEWHERE, on_key=True))
            self.hosts = set()

    def _check_node(self, node: NodeTemplate) -> None:
        if _is_supplied(node) or node.inner:
            return
        where = node.written.where
        if exists_already(node):
            message = f"{node} has the attribute {PUBLIC}, so it is taken for a machine that exists, and none is made"
            self._report.warn(Problem(message, where, hint="To ask for an address, make it a property.", on_key=True))
        elif "Standard.create" not in node.operations and any(node.type.is_a(f"tosca.nodes.{n}") for n in _UNMAPPED):
            message = f'{self._provider.title} cannot express the node "{node.full_name}": it has no {node.type.name}'
            self._report.error(Problem(message, where.at("type"), hint="An operation `create` can make it."))
        elif host_of(node) and not node.operations:
            self._report.warn(Problem(f"{node} has no operation, so nothing is installed for it", where, on_key=True))

    def _running_calls(self) -> Iterator[Call]:
        for entity in self._entities:
            yield from (
                one for name, one in self._topology.calls[entity].items() if name in LIFECYCLE and not is_add_host(one)
            )

    def _takes_part(self, node: NodeTemplate) -> bool:
        if node.part.outer and not self._takes_part(node.part.outer):
            return False
        if (listed := node.written.get("metadata").given("providers")) is None:
            return True
        names = listed.value if isinstance(listed.value, list) else str(listed.value).replace(",", " ").split()
        for name in (name for name in map(str, names) if name not in entry_points.PROVIDERS.names):
            self._report.error(
                unknown_name(f'there is no provider "{name}"', name, entry_points.PROVIDERS.names, listed.where)
            )
        return self._provider.name in names


def _is_supplied(node: NodeTemplate) -> bool:
    return bool(kind_of(node) or provider_type_of(node.type))
