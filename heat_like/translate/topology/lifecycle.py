"""Makes a step of each operation, and puts all steps in the order of the standard's lifecycle."""

from __future__ import annotations

from collections.abc import Iterator

from heat_like.template.evaluator.function import BadValue
from heat_like.template.graph import components
from heat_like.template.problems import Problem
from heat_like.template.tosca.actions.operations import Call
from heat_like.template.tosca.compiled.specs import ADDRESS, ATTRIBUTES, NO_TEXT, PLAYBOOK, PROPERTIES, SCRIPT, TASKS
from heat_like.template.tosca.model.entities import Entity, NodeTemplate
from heat_like.template.tosca.model.instances import Instance, Link
from heat_like.translate.dialect import ADD_HOST
from heat_like.translate.steps import Host, Operation, Resource, Steps, pace
from heat_like.translate.topology.reading import Reader, Reading
from heat_like.translate.topology.subjects import ATTACHES_TO, BINDS_TO, LINKS_TO
from heat_like.translate.topology.supply import Supply
from heat_like.translate.topology.task_lists import is_task_list
from heat_like.translate.values import Value, steps_read
from heat_like.translate.values import call as call_function

Owner = Instance | Link
# Each that undoes another comes right after it, so that it runs if that one has.
_UNDOING = ("Standard.delete", "Standard.stop", "Configure.remove_target", "Configure.remove_source")
_LINKING = ("Configure.add_target", "Configure.remove_target", "Configure.add_source", "Configure.remove_source")
LIFECYCLE = {
    *(f"Standard.{name}" for name in ("create", "delete", "configure", "start", "stop")),
    *(f"Configure.{when}_configure_{end}" for when in ("pre", "post") for end in ("source", "target")),
    *_LINKING,
}


class Lifecycle:
    """`operations` has the steps by owner and name. `writers` has those that map an output to an owner's attribute.

    `wishes` are the edges that give way where they would close a circle: a server's security group may have to exist
    before the port that the server requires. A server is reached at its attribute `address`, if it is at any.
    """

    def __init__(
        self, reader: Reader, supply: Supply, steps: Steps, nodes: list[NodeTemplate], address: str | None
    ) -> None:
        self._reader, self._supply, self._steps, self._address = reader, supply, steps, address
        self._multiplied, self._calls = reader.topology.multiplied, reader.topology.calls
        self._nodes = set(nodes)
        self._instances = {one.name: one for node in nodes for one in self._multiplied.of[node]}
        self.operations: dict[str, dict[str, Operation]] = {}
        self.writers: dict[tuple[str, str], list[tuple[Operation, str]]] = {}
        self.wishes: list[tuple[str, str]] = []
        self._hosts: dict[str, Host] = {}
        self._ends: dict[str, list[str]] = {}
        self._main = {name: supply.main_step(instance) for name, instance in self._instances.items()}
        self._anchors = set(self._main.values())

    def make(self) -> None:
        incoming: dict[str, list[Link]] = {}
        for link in (link for instance in self._instances.values() for link in self._links(instance)):
            incoming.setdefault(link.target.name, []).append(link)
        needs = {name: self._required(instance) for name, instance in self._instances.items()}
        for name in (name for names in components(needs) for name in names):
            self._make_instance(self._instances[name], needs[name], incoming.get(name, []))

    def has(self, owner: Owner) -> bool:
        return all(
            one.node in self._nodes for one in ((owner.source, owner.target) if isinstance(owner, Link) else [owner])
        )

    def _links(self, instance: Instance) -> list[Link]:
        return [link for link in self._multiplied.links[instance.name] if link.target.node in self._nodes]

    def _required(self, instance: Instance) -> dict[str, bool]:
        """Whether its resources wait for each, or only its operations. A bound port comes before its server."""
        required: dict[str, bool] = {}
        outer, others = instance.node.part.outer, list(instance.node.after)
        while outer:
            others += [link.target for link in outer.relationships or ()]
            outer = outer.part.outer
        for other in (other for other in others if other in self._nodes):
            required |= {one.name: True for one in self._multiplied.beside(other, instance.lineage)}
        for link in self._links(instance):
            kind, is_mapped = link.relationship.type, self._supply.supplies(instance.node)
            if not (is_mapped and kind.is_a(BINDS_TO)):
                is_built_in = is_mapped and (kind.is_a(LINKS_TO) or kind.is_a(ATTACHES_TO))
                required[link.target.name] = required.get(link.target.name, False) or not is_built_in
        return required

    def _make_instance(self, instance: Instance, required: dict[str, bool], incoming: list[Link]) -> None:
        pace()
        own, main = self._supply.steps_of(instance), self._main[instance.name]
        for name in (name for other, is_whole in required.items() if is_whole for name in self._ends[other]):
            self._reader.topology.static.budget.keep(name, instance.node.written.where, len(own))
            for step in own:
                if step.name == main:
                    step.needs[name] = None
                else:
                    self.wishes.append((step.name, name))
        resources = [step.name for step in own if isinstance(step, Resource)]
        before = (self._ends[other] for other, is_whole in required.items() if not (is_whole and main))
        last, undone = list(dict.fromkeys([*(name for names in before for name in names), *resources])), list[str]()
        for owner, name in self._stages(instance, incoming):
            call = self._calls[entity_of(owner)].get(name)
            if call is None or is_add_host(call):
                continue
            needs = [*last, *(undone if name in _UNDOING else ())]
            if isinstance(owner, Link) and name in _LINKING and owner.target.name not in required:
                needs += filter(None, [self._main[owner.target.name]])
            step = self._operation(owner, call, needs)
            last, undone = (last, [step.name]) if step.is_undoing else ([step.name], undone)
        self._ends[instance.name] = [*last, *undone]

    def _stages(self, instance: Instance, incoming: list[Link]) -> Iterator[tuple[Owner, str]]:
        def around(when: str) -> Iterator[tuple[Owner, str]]:
            yield from ((link, f"Configure.{when}_configure_source") for link in self._links(instance))
            yield from ((link, f"Configure.{when}_configure_target") for link in incoming)

        yield from ((instance, f"Standard.{name}") for name in ("create", "delete"))
        yield from around("pre")
        yield instance, "Standard.configure"
        yield from around("post")
        yield from ((instance, f"Standard.{name}") for name in ("start", "stop"))
        yield from ((link, name) for link in self._links(instance) for name in _LINKING)

    def _operation(self, owner: Owner, call: Call, needs: list[str]) -> Operation:
        pace()
        reader, short = self._reader, call.name.rpartition(".")[2]
        instance = owner.source if isinstance(owner, Link) else owner
        words = (
            [instance.name, owner.relationship.requirement, owner.target.name]
            if isinstance(owner, Link)
            else [owner.name]
        )
        inputs = {}
        for key, written in call.operation.inputs.items():
            try:
                inputs[key] = reader.folded(written, call.entity, owner.lineage)
            except BadValue as error:
                reader.fail(f'the input "{key}" of {call.name}', written.where, error)
        files = {name: reader.topology.static.scope.surroundings.files[key] for name, key in call.files.items()}
        is_yaml = call.kind == PLAYBOOK and call.primary in files
        if isinstance(has_tasks := is_yaml and is_task_list(call.files[call.primary], files[call.primary]), Problem):
            reader.report.error(has_tasks)
        hosts = [one for node in call.hosts[:1] for one in self._multiplied.beside(node, owner.lineage)[:1]]
        host = self._host(hosts[0], call, needs) if hosts else None
        step = Operation(
            name=self._steps.claim("_".join([*words, short])),
            node=instance.node.full_name,
            where=call.operation.where,
            needs=dict.fromkeys([*needs, *filter(None, [host])]),
            label=f"{call.name} on {owner.id}",
            owner=owner_id(owner),
            kind=TASKS if has_tasks else call.kind,
            primary=call.primary,
            files=files,
            placements=call.placements,
            inputs=inputs,
            host=host,
            timeout=call.operation.implementation.timeout,
            is_undoing=call.name in _UNDOING,
        )
        step.follows = self._followed(step.needs)
        self._steps.add(step)
        self.operations.setdefault(owner_id(owner), {})[call.name] = step
        for output, (entity, key, primitive) in call.outputs.items():
            step.required.append(output)
            step.typed += [output] if call.kind == SCRIPT and primitive in NO_TEXT else []
            mapped = owner if entity is call.entity else self._multiplied.beside(entity, owner.lineage)[0]  # type: ignore[arg-type]
            if not step.is_undoing:
                self.writers.setdefault((owner_id(mapped), key), []).append((step, output))
        step.outputs = list(step.required)
        return step

    def _host(self, instance: Instance, call: Call, before: list[str]) -> str | None:
        if instance.node not in self._nodes:
            message = f"{call.name} of {call.entity} runs on {instance.node}, which this provider leaves out"
            self._reader.report.error(Problem(message, call.operation.where, on_key=True))
            return None
        if instance.name not in self._hosts:
            is_server = self._supply.supplies(instance.node)
            address = self._address if is_server else ADDRESS
            host = self._hosts[instance.name] = Host(
                name=self._steps.claim(f"{instance.name}_login"),
                node=instance.node.full_name,
                where=instance.node.written.where,
                needs=dict.fromkeys(self._ends.get(instance.name, before)),
                address=address and Reading(instance, ATTRIBUTES, address),
                machine=Reading(instance, ATTRIBUTES, "id") if is_server else None,
                user=self._user(instance),
                server=self._main[instance.name],
            )
            host.follows = self._followed(host.needs)
            if is_server:
                addressed = steps_read(address and self._supply.attribute(instance, address))
                host.follows = list(dict.fromkeys([*host.follows, *filter(None, [host.server]), *addressed]))
                host.needs |= dict.fromkeys(host.follows)
            self._steps.add(host)
        return self._hosts[instance.name].name

    def _user(self, instance: Instance) -> Value:
        node = instance.node
        if user := node.written.get("metadata").get("ssh_user").value:
            return str(user)
        for own in filter(is_add_host, self._calls[node].values()):
            if written := own.operation.inputs.get("ansible_user"):
                return self._reader.folded(written, node, {})
        keys = (key for key in ("os/distribution", "os/type") if key in node.type.fields[PROPERTIES])
        user = call_function("first", [self._reader.value(node, PROPERTIES, key, {}) for key in keys])
        return user.lower() if isinstance(user, str) else user

    def _followed(self, needs: dict[str, None]) -> list[str]:
        """A new rule or volume is no reason to install a server's software again."""
        return [name for name in needs if name in self._anchors or isinstance(self._steps[name], Host | Operation)]


def is_add_host(call: Call) -> bool:
    """Clouni's own step, in whose place a login is made where one is needed."""
    return call.primary == ADD_HOST and ADD_HOST not in call.files


def owner_id(owner: Owner) -> str:
    return f"link {owner.id}" if isinstance(owner, Link) else owner.name


def entity_of(owner: Owner) -> Entity:
    return owner.relationship if isinstance(owner, Link) else owner.node
