"""The leads of what a stack's template names: outputs, parameters, and the properties and attributes of resources."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from heat_like.explain.functions import StackTracer
from heat_like.explain.leads import Lead
from heat_like.explain.parameters import parameter_lead
from heat_like.explain.paths import Focus, Found, dotted, picked
from heat_like.explain.snippets import Snippet
from heat_like.explain.stacks import Stack
from heat_like.explain.stand_in import StandIn, leads_in
from heat_like.plan.choices.changes import same
from heat_like.resources.builtin.values import Value
from heat_like.resources.nested import GroupType, NestedType, TemplateResource
from heat_like.secrecy import joined
from heat_like.template.definitions import ResourceDefinition
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown
from heat_like.template.evaluator.nodes import NULL, Literal, entries_of
from heat_like.template.lazy import lazy
from heat_like.template.loading.source import Where

if TYPE_CHECKING:
    from heat_like.explain.tosca.nodes import Nodes


class Sections:
    """Makes the leads of one stack. Those of a group's stack are its members."""

    def __init__(self, stack: Stack, parent: Sections | None) -> None:
        self.stack, self.parent, self._scope, self.is_group = stack, parent, stack.scope, stack.members is not None
        self._children: dict[str, Sections] = {}
        own = {name: resource.definition for name, resource in stack.plan.blueprint.resources.items()}
        # With those that are switched off.
        self.resources: dict[str, ResourceDefinition] = own if self.is_group else stack.scope.definitions.resources
        self.outputs = {} if self.is_group else stack.scope.definitions.outputs
        self.tracer = StackTracer(self)

    @staticmethod
    def of(stack: Stack) -> Sections:
        return Sections(stack, Sections.of(stack.parent) if stack.parent else None)

    def child(self, name: str) -> Sections | None:
        if name not in self._children and (inner := self.stack.child(name)):
            self._children[name] = Sections(inner, self)
        return self._children.get(name)

    @lazy
    def nodes(self) -> Nodes | None:
        if self.is_group or self._scope.template.language != "tosca":
            return None
        from heat_like.explain.tosca.nodes import Nodes

        return Nodes(self)

    def parameter(self, name: str, focus: Focus) -> Lead:
        return parameter_lead(self, name, focus)

    def output_snippet(self, name: str) -> Snippet:
        return Snippet(self.outputs[name].value, self.outputs[name].where.at(self._scope.template.output_value_key))

    def output(self, name: str, focus: Focus) -> Lead:
        if self.nodes:
            return self.nodes.output(name, focus)
        definition, template = self.outputs[name], self._scope.template
        path = f"{self.stack.prefix}{template.outputs_section}.{name}"
        if focus[:1] == (template.output_value_key,):  # or a path would take this key for the output's own
            path += f".{template.output_value_key}"
        lead = self.tracer.holder("output", path, self.output_snippet(name), focus)
        if definition.condition is None:
            return lead
        where = definition.where.at(template.resource_keys.condition)
        verdict, sources = self._scope.decide(definition.condition, where), lead.sources
        condition = self.tracer.condition(Snippet(definition.condition, where)).as_role("condition")
        if not verdict:
            lead.value = lambda: (UNKNOWN if verdict is None else None, False)
        return replace(lead, sources=lambda: [condition, *([] if verdict is False else sources())])

    def properties_at(self, name: str) -> Where:
        return self.resources[name].where.at(self.stack.plan.keys.properties)

    def properties_snippet(self, name: str) -> Snippet:
        definition, veil = self.resources[name], self.stack.hidden_inside(name)
        if not self.is_group:
            node = Literal({}) if definition.properties is NULL else definition.properties
            return Snippet(node, self.properties_at(name), veil)
        assert self.parent is not None
        where = self.parent.properties_at(self.stack.holder).at(*self.stack.passed_at(name))
        return Snippet(self.stack.plan.blueprint.resources[name].properties, where, veil)

    def property(self, name: str, focus: Focus) -> Lead:
        stack, snippet = self.stack, self.properties_snippet(name)
        path = f"{stack.name_of(name)}.{stack.plan.keys.properties}"
        lead = self.tracer.holder("property", path, snippet, focus)
        if self.is_group:
            is_veiled = picked((None, snippet.veil), focus)[1] is True
            return replace(lead, sources=lambda: [self._passed(name, focus).veiled(is_veiled)])
        sources = lead.sources
        return replace(lead, sources=lambda: sources() + self._switch(name) + self._stored(name, snippet, focus))

    def default(self, name: str, key: str, focus: Focus) -> Lead:
        """A property that the template leaves to the type."""
        kind, definition = self.stack.kind(name), self.resources[name]
        assert kind is not None
        path = f"{self.stack.name_of(name)}.{self.stack.plan.keys.properties}{dotted((key, *focus))}"
        if isinstance(kind, TemplateResource) and (child := self.child(name)):
            inner = child.parameter(key, focus)
            return Lead("property", path, definition.where, inner.value, lambda: [inner], note="not given")
        note = f"not given: the default of {definition.type_name}"
        default = kind.properties[key].default
        return Lead("property", path, definition.where, lambda: picked((default, False), focus), note=note)

    def resource(self, name: str) -> Lead:
        """It has the value of its properties, unless it is switched off."""
        path, where = self.stack.name_of(name), self.resources[name].where
        if name not in self.stack.plan.blueprint.resources:
            return Lead("resource", path, where, None, lambda: self._switch(name), note=self._about(name))
        return replace(self.property(name, ()), kind="resource", name=path, place=where, note=self._about(name))

    def reference(self, name: str) -> Lead:
        def sources() -> list[Lead]:
            if not isinstance(kind := self.stack.kind(name), NestedType) or not (child := self._made(name)):
                return self._switched_off(name)
            return leads_in(kind.reference_of(StandIn(child))[0])

        def value() -> Found:
            return self.stack.resources.reference(name)

        path = self.stack.name_of(name)
        return Lead("reference", path, self.resources[name].where, value, sources, (path, "id"), self._about(name))

    def attribute(self, name: str, path: Focus, focus: Focus = ()) -> Lead:
        """`path` is what is asked of the resource, and `focus` leads into the answer. For a group these differ."""
        is_of_group = isinstance(self.stack.kind(name), GroupType)

        def value() -> Found:
            whole = self.stack.resources.attribute(name, list(path))
            if whole[0] is UNKNOWN and focus and not is_of_group:
                return self.stack.resources.attribute(name, [*path, *focus])  # a part may be known
            return picked(whole, focus)

        shown = f"{self.stack.name_of(name)}.attributes{dotted((*path, *focus))}"
        lead = Lead("attribute", shown, self.resources[name].where, value, key=(shown, path), note=self._about(name))
        lead.sources, lead.has_alike_sources = lambda: self._behind(name, path, focus), is_of_group and bool(path)
        return lead

    def attribute_names(self, name: str) -> list[str]:
        """Those of a nested stack."""
        kind, child = self.stack.kind(name), self.child(name)
        return list(kind.attribute_names(StandIn(child))) if isinstance(kind, NestedType) and child else []

    def facade(self, field: str, focus: Focus) -> list[Lead]:
        """A field of the resource that this stack stands behind. A member has it from its group's properties."""
        if (parent := self.parent) is None:
            return []
        if parent.stack.members is None or parent.parent is None:
            return [parent.field(self.stack.holder, field, focus)]
        path, group = (*parent.stack.members[self.stack.holder].path, field), parent.stack.holder
        return [parent.parent.property(group, (*path, *focus))] if parent.parent.stack.gives(group, path) else []

    def field_snippet(self, name: str, field: str) -> Snippet:
        definition = self.resources[name]
        return Snippet(getattr(definition, field), definition.where.at(getattr(self.stack.plan.keys, field)))

    def field(self, name: str, field: str, focus: Focus) -> Lead:
        """One beside the properties, such as the metadata."""
        path = f"{self.stack.name_of(name)}.{getattr(self.stack.plan.keys, field)}"
        return self.tracer.holder("field", path, self.field_snippet(name, field), focus)

    def _behind(self, name: str, path: Focus, focus: Focus) -> list[Lead]:
        """The sources of an attribute. One that a cloud tells has none."""
        kind, whole = self.stack.kind(name), (*path, *focus)
        if isinstance(kind, Value) and whole[:1] in ((), ("value",)):
            return [self.property(name, whole or ("value",))]
        if not isinstance(kind, NestedType) or not (child := self._made(name)):
            return self._switched_off(name)
        if not whole:
            return [self.attribute(name, (key,)) for key in self.attribute_names(name)]
        path, focus = (path, focus) if path else (whole[:1], whole[1:])
        data = child.stack.data or {"names": list(child.resources)}
        leads = leads_in(kind.attribute_of(StandIn(child), data, list(path))[0], focus)
        if not isinstance(kind, GroupType) or (leads and child.stack.data is not None):
            return leads
        # Without members to go by, the group's own properties tell why.
        own = [key for key in entries_of(self.properties_snippet(name).node) or () if key != kind.passed_on]
        return [*(lead.as_role("a member such as") for lead in leads), *(self.property(name, (key,)) for key in own)]

    def _made(self, name: str) -> Sections | None:
        """A stack that is running reads nothing of a nested one that is not."""
        child = self.child(name)
        return child if child and (child.stack.running or not self.stack.running) else None

    def _passed(self, member: str, focus: Focus) -> Lead:
        """Where the group has this part of a member's properties."""
        assert self.parent is not None
        group, path = self.stack.holder, (*self.stack.passed_at(member), *focus)
        return self.parent.property(group, path if self.parent.stack.gives(group, path) else ())

    def _switched_off(self, name: str) -> list[Lead]:
        return [] if name in self.stack.plan.blueprint.resources else self._switch(name)

    def _switch(self, name: str) -> list[Lead]:
        if self.resources[name].condition is None:
            return []
        return [self.tracer.condition(self.field_snippet(name, "condition")).as_role("the resource's condition")]

    def _stored(self, name: str, snippet: Snippet, focus: Focus) -> list[Lead]:
        """An update may have failed before it got to the resource, or a live attribute may have changed since."""
        copy, kind = self.stack.copy(name), self.stack.kind(name)
        if copy is None or kind is None or kind.ignores_properties:
            return []
        wanted = picked((self.stack.desired(name)[0].properties, False), focus)[0]
        stored = picked((copy.details.properties, joined(copy.details.secrecy, snippet.veil)), focus)
        if holds_unknown(wanted) or same(wanted, stored[0]):
            return []
        return [Lead("stored", "the resource", None, lambda: stored, role="differs from", note="as it was last set")]

    def _about(self, name: str) -> str:
        state = ""
        if name not in self.stack.plan.blueprint.resources:
            state = ", switched off"
        elif self.stack.running and not self.stack.copy(name):
            state = ", not created"
        return self.resources[name].type_name + state
