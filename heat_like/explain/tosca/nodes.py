"""The leads of a TOSCA topology: its outputs, and the properties, attributes and operations of its nodes."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from heat_like.errors import HeatLikeError
from heat_like.explain.leads import OVERRIDES, SET_BY, Lead
from heat_like.explain.paths import Focus, Found, dotted, picked
from heat_like.explain.snippets import Snippet
from heat_like.explain.tosca.functions import EntityTracer
from heat_like.secrecy import Secrecy
from heat_like.template.evaluator.evaluation import UNKNOWN, Resources, holds_unknown
from heat_like.template.evaluator.nodes import NULL, Node
from heat_like.template.lazy import lazy
from heat_like.template.loading.source import Where
from heat_like.template.problems import Report
from heat_like.template.tosca.actions.operations import Call
from heat_like.template.tosca.compiled.expressions import Read
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, OUTPUTS, OWN_ATTRIBUTES, PROPERTIES
from heat_like.template.tosca.model.entities import Entity, NodeTemplate, Relationship, field_of
from heat_like.template.tosca.model.instances import Lineage
from heat_like.template.tosca.model.parts import Part
from heat_like.template.tosca.snippets import Written
from heat_like.template.tosca.typesystem.fields import read_field

if TYPE_CHECKING:
    from heat_like.explain.sections import Sections

_SECTIONS = {
    "node": "node_templates",
    "relationship": "relationship_templates",
    "group": "groups",
    "policy": "policies",
}
# No template can have an output of this name.
_PROBE = "\0"


class Owner(NamedTuple):
    """An entity, as one of its instances. `link` is the id of a relationship's."""

    entity: Entity
    lineage: Lineage
    instance: str = ""
    link: str = ""


class Nodes:
    """Makes the leads of one topology, whether it runs as it is or is translated for a provider."""

    def __init__(self, sections: Sections) -> None:
        self.sections, self.stack, definitions = sections, sections.stack, sections.stack.scope.definitions
        topology = definitions.topology or definitions.translated_from
        assert topology is not None
        self.topology, self._static, self.is_translated = topology, topology.static, definitions.topology is None
        self.instances = {instance.name: instance for instance in topology.instances}
        self._probes: dict[tuple[Entity, str, str], Node] = {}

    @property
    def resources(self) -> Resources | None:
        return _Translated(self) if self.is_translated else self.stack.resources if self.stack.running else None

    def owners(self, entity: Entity, lineage: Lineage) -> list[Owner]:
        multiplied = self.topology.multiplied
        if isinstance(entity, Relationship):
            return [
                Owner(entity, one.lineage, one.source.name, one.id) for one in multiplied.links_beside(entity, lineage)
            ]
        instances = multiplied.beside(entity, lineage) if isinstance(entity, NodeTemplate) else []
        return [Owner(entity, one.lineage, one.name) for one in instances]

    def first_owner(self, entity: Entity, lineage: Lineage) -> Owner:
        """A policy has no instance, and nor has a node that is scaled to none."""
        return next(iter(self.owners(entity, lineage)), Owner(entity, lineage))

    def name_of(self, owner: Owner) -> str:
        entity = owner.entity
        if isinstance(entity, Relationship):
            return f"{self.name_of(owner._replace(entity=entity.source))}.requirements.{entity.requirement}"
        name = owner.instance or entity.part.prefix + entity.name
        return f"{self.stack.prefix}{_SECTIONS[entity.type.kind]}.{name}"

    def snippet(self, written: Written | None, owner: Owner | None = None, is_hidden: bool = False) -> Snippet:
        if written is None:
            assert owner is not None
            return Snippet(NULL, owner.entity.written.where)
        return Snippet(self._static.parse(written), written.where, is_hidden)

    def hidden_in(self, value: Any, where: Where) -> Secrecy:
        """The secrets in a part of the template that is only data: credentials, and the defaults of hidden fields."""
        if isinstance(value, list):
            return any(self.hidden_in(item, where) for item in value)
        if not isinstance(value, dict):
            return False
        secrecy = {key: key == "credential" or self.hidden_in(item, where) for key, item in value.items()}
        if given := value.keys() & {"default", "value"}:
            field = read_field(Written(value, where), "a field", None, self._static.library, Report())
            secrecy |= dict.fromkeys(given, True) if field.is_hidden else {}
        return {key: hidden for key, hidden in secrecy.items() if hidden} or False

    def output_parts(self, name: str) -> tuple[EntityTracer, Snippet]:
        written = self.topology.part.outputs[name]
        snippet = self.snippet(written.get("value" if "value" in written.value else "default"))
        return EntityTracer(self, self.topology.part), snippet

    def output(self, name: str, focus: Focus) -> Lead:
        tracer, snippet = self.output_parts(name)
        return tracer.holder("output", f"{self.stack.prefix}outputs.{name}", snippet, focus)

    def input(self, part: Part, name: str, focus: Focus, lineage: Lineage) -> Lead:
        if (outer := part.outer) is None:
            return self.sections.parameter(name, focus)
        owner, field = self.first_owner(outer, lineage), part.inputs[name]
        tracer, fed = EntityTracer(self, part, lineage=lineage), part.fed_inputs.get(name)

        def sources() -> list[Lead]:
            is_fed = fed is not None and self.written(outer, PROPERTIES, fed) is not None
            given = [self.value(owner, PROPERTIES, str(fed), focus).as_role(SET_BY)] if is_fed else []
            if field.default:
                default = tracer.lead(self.snippet(field.default), (), OVERRIDES if given else SET_BY)
                given.append(replace(default, kind="default", name="the default"))
            return given

        path = f"{self.name_of(owner)}.inputs.{name}{dotted(focus)}"
        lead = Lead("parameter", path, field.where, lambda: picked(tracer.input_value(name), focus), sources, path)
        return lead.veiled(field.is_hidden)

    @staticmethod
    def written(entity: Entity, section: str, key: str) -> Written | None:
        field = field_of(entity, section, key)
        return entity.assigned[section].get(key) or (field.default if field else None)

    def value_parts(self, owner: Owner, section: str, key: str) -> tuple[EntityTracer, Snippet]:
        entity, field = owner.entity, field_of(owner.entity, section, key)
        tracer = EntityTracer(self, entity.part, entity, owner.lineage)
        if section == ATTRIBUTES and isinstance(entity, NodeTemplate) and entity.inner and key in entity.from_inner:
            tracer = EntityTracer(self, entity.inner, lineage=owner.lineage)
        return tracer, self.snippet(self.written(entity, section, key), owner, bool(field and field.is_hidden))

    def value(self, owner: Owner, section: str, key: str, focus: Focus) -> Lead:
        """A property, or what the template gives an attribute to start with."""
        tracer, snippet = self.value_parts(owner, section, key)

        def whole() -> Found:
            return tracer.finish(self._static.value(owner.entity, section, key).node, snippet.where)

        lead = tracer.holder("property", self._path(owner, section, key), snippet, focus, whole)
        if key not in owner.entity.assigned[section]:
            has_default = self.written(owner.entity, section, key) is not None
            lead.note = f"the default of {owner.entity.type.name}" if has_default else "not given"
        return lead

    def attribute(self, owner: Owner, section: str, key: str, focus: Focus) -> Lead:
        """A value of a running instance: an attribute, or in the section of outputs what an operation returned."""

        def value() -> Found:
            found = self.resources.attribute(owner.instance, [owner.link, section, key]) if self.resources else None
            return picked(found or (UNKNOWN, False), focus)

        path = self._path(owner, section, key) + dotted(focus)
        field = None if section == OUTPUTS else field_of(owner.entity, section, key)
        lead = Lead("attribute", path, owner.entity.written.where, value, key=(path, owner.link))
        lead.note, lead.sources = owner.entity.type.name, lambda: self._behind(owner, section, key, focus)
        return lead.veiled(bool(field and field.is_hidden))

    def translated(self, owner: Owner, section: str, key: str) -> Snippet:
        """What an output that reads this value is translated to."""
        entity = owner.entity
        if (entity, section, key) not in self._probes:
            self._probes[entity, section, key] = self._probe(entity, section, key)
        snippet = Snippet(self._probes[entity, section, key], entity.written.where)
        places = [(one.instance, one.link) for one in self.owners(entity, {})]
        return snippet.parts()[places.index((owner.instance, owner.link))] if len(places) > 1 else snippet

    def _probe(self, entity: Entity, section: str, key: str) -> Node:
        """Translates the topology again, with one more output."""
        dialect, outputs = self.stack.scope.surroundings.dialect, self.topology.part.outputs
        assert dialect is not None
        outputs[_PROBE] = Written({"value": Read([(entity, section, key)], [])}, entity.written.where)
        try:
            definitions = dialect().definitions(self.topology)
        finally:
            del outputs[_PROBE]
        if _PROBE not in definitions.outputs:
            report = Report(offline=True, values_optional=True)
            if definitions.tell:
                definitions.tell(report)
            reason = report.errors[0].message if report.errors else "the provider cannot tell it"
            raise HeatLikeError(reason.removeprefix(f'the output "{_PROBE}": '))
        if definitions.resources.keys() - self.sections.resources.keys():
            raise HeatLikeError("nothing in the topology reads it, so the provider makes no resource that has it")
        return definitions.outputs[_PROBE].value

    def _behind(self, owner: Owner, section: str, key: str, focus: Focus) -> list[Lead]:
        """The sources of an attribute: what sets it, and what the template gives it to start with."""
        if section == PROPERTIES:
            return [self.value(owner, section, key, focus)]
        entity, initial = owner.entity, []
        # Every property is an attribute too.
        given = next((one for one in (ATTRIBUTES, PROPERTIES) if key in self.topology.keys_of(entity, one)), None)
        if given and section == ATTRIBUTES and key not in OWN_ATTRIBUTES:
            initial = [replace(self.value(owner, given, key, focus), key=(owner.instance, given, key, focus))]
        if self.is_translated:
            steps = self.sections.tracer.sources(self.translated(owner, section, key), focus)
            return [lead.as_role("translated to") for lead in steps] + [lead.as_role("starts as") for lead in initial]
        operations = self._operations_that_set(entity, section, key)
        if not self.stack.running:
            return operations + [lead.as_role("starts as") for lead in initial]
        node = copy.details.node if (copy := self.stack.copy(owner.instance)) else None
        if not (node and key in node["values"].get(owner.link, {}).get(section, {})):
            return [lead.as_role(SET_BY) for lead in initial]
        unmapped = Lead("operation", "an operation", None, note="its output of this name", role=SET_BY)
        return (operations or [unmapped]) + [lead.as_role(OVERRIDES) for lead in initial]

    def _operations_that_set(self, entity: Entity, section: str, key: str) -> list[Lead]:
        calls = self._setters.get((entity, key), [])
        if section == OUTPUTS:
            calls = [self.topology.calls[entity][key.partition("/")[0]]]
        paths = (self._path(Owner(call.entity, {}), "interfaces", call.name) for call in calls)
        return [
            Lead("operation", path, call.operation.where, note=call.primary, role=SET_BY)
            for call, path in zip(calls, paths, strict=True)
        ]

    @lazy
    def _setters(self) -> dict[tuple[Entity, str], list[Call]]:
        setters: dict[tuple[Entity, str], list[Call]] = {}
        for call in (call for calls in self.topology.calls.values() for call in calls.values()):
            for entity, key, _ in call.outputs.values():
                setters.setdefault((entity, key), []).append(call)
        return setters

    def _path(self, owner: Owner, section: str, key: str) -> str:
        holder, _, name = key.rpartition("/")
        if section == OUTPUTS:
            return f"{self.name_of(owner)}.interfaces.{holder}.outputs.{name}"
        return f"{self.name_of(owner)}{f'.capabilities.{holder}' if holder else ''}.{section}.{name}"


class _Translated:
    """The nodes of a translated topology, as far as the resources that they have become can tell."""

    def __init__(self, nodes: Nodes) -> None:
        self._nodes, self._links = nodes, nodes.topology.multiplied.links

    def reference(self, name: str) -> tuple[Any, bool]:
        return self.attribute(name, ["", ATTRIBUTES, "tosca_id"])

    def attribute(self, name: str, path: list[Any]) -> tuple[Any, bool]:
        link, section, key = path
        entity: Entity = self._nodes.instances[name].node
        entity = next((one.relationship for one in self._links[name] if one.id == link), entity)
        snippet = self._nodes.translated(Owner(entity, {}, name, link), section, key)
        value, secrecy = self._nodes.sections.tracer.evaluate(snippet.node)
        return UNKNOWN if holds_unknown(value) else value, bool(secrecy)
