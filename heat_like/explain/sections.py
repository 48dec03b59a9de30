"""The leads of what a stack's template names: outputs, parameters, and the properties and attributes of resources."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from heat_like.explain.functions import StackTracer
from heat_like.explain.leads import Lead
from heat_like.explain.parameters import parameter_lead
from heat_like.explain.paths import Focus, Found, dotted, key_in, picked
from heat_like.explain.snippets import Snippet
from heat_like.explain.stacks import Stack
from heat_like.plan.choices.changes import same
from heat_like.resources.builtin.values import Value
from heat_like.resources.nested import Answer, GroupType, NestedType, TemplateResource
from heat_like.secrecy import joined
from heat_like.template.definitions import ResourceDefinition
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown
from heat_like.template.evaluator.nodes import NULL, Literal
from heat_like.template.lazy import lazy
from heat_like.template.scope import Identity

if TYPE_CHECKING:
    from heat_like.explain.topology import Nodes


def sections_of(stack: Stack) -> Sections:
    if stack not in stack.shared.memo:
        stack.shared.memo[stack] = Sections(stack)
    return stack.shared.memo[stack]  # type: ignore[no-any-return]


class Sections:
    def __init__(self, stack: Stack) -> None:
        self.stack, self._scope, self.is_group = stack, stack.scope, stack.members is not None
        own = {name: resource.definition for name, resource in stack.plan.blueprint.resources.items()}
        # With those that are switched off.
        self.resources: dict[str, ResourceDefinition] = own if self.is_group else stack.scope.definitions.resources
        self.outputs = {} if self.is_group else stack.scope.definitions.outputs
        self.tracer = StackTracer(self)

    @lazy
    def nodes(self) -> Nodes | None:
        if self.is_group or self._scope.template.language != "tosca":
            return None
        from heat_like.explain.topology import Nodes

        return Nodes(self)

    def parameter(self, name: str, focus: Focus) -> Lead:
        return parameter_lead(self.stack, name, focus, lambda parent, *rest: sections_of(parent).property(*rest))

    def output_snippet(self, name: str) -> Snippet:
        return Snippet(self.outputs[name].value, self.outputs[name].where.at(self._scope.template.output_value_key))

    def output(self, name: str, focus: Focus) -> Lead:
        if self.nodes:
            return self.nodes.output(name, focus)
        definition, template = self.outputs[name], self._scope.template
        path = f"{self.stack.prefix}{template.outputs_section}.{name}"
        lead = self.tracer.holder("output", path, self.output_snippet(name), focus)
        if definition.condition is None:
            return lead
        where = definition.where.at(template.resource_keys.condition)
        verdict, sources = self._scope.decide(definition.condition, where), lead.sources
        condition = self.tracer.condition(Snippet(definition.condition, where)).as_role("condition")
        if not verdict:
            lead.value = lambda: (UNKNOWN if verdict is None else None, False)
        return replace(lead, sources=lambda: [condition, *([] if verdict is False else sources())])

    def properties_snippet(self, name: str) -> Snippet:
        definition, veil = self.resources[name], self.stack.hidden_inside(name)
        if not self.is_group:
            node = Literal({}) if definition.properties is NULL else definition.properties
            return Snippet(node, definition.where.at(self.stack.plan.keys.properties), veil)
        assert self.stack.parent is not None
        group = sections_of(self.stack.parent).resources[self.stack.holder]
        where = group.where.at(self.stack.parent.plan.keys.properties, *self.stack.passed_at(name))
        return Snippet(self.stack.plan.blueprint.resources[name].properties, where, veil)

    def property(self, name: str, focus: Focus) -> Lead:
        stack, snippet = self.stack, self.properties_snippet(name)
        path = f"{stack.name_of(name)}.{stack.plan.keys.properties}"
        lead = self.tracer.holder("property", path, snippet, focus)
        if self.is_group:
            is_veiled = bool(picked((None, snippet.veil), focus)[1])
            return replace(lead, sources=lambda: [self._passed(name, focus).as_role("", is_veiled)])
        sources = lead.sources
        return replace(lead, sources=lambda: sources() + self._switch(name) + self._stored(name, snippet, focus))

    def default(self, name: str, key: str, focus: Focus) -> Lead:
        """A property that the template leaves to the type."""
        kind, definition = self.stack.kind(name), self.resources[name]
        assert kind is not None
        path = f"{self.stack.name_of(name)}.{self.stack.plan.keys.properties}{dotted((key, *focus))}"
        if isinstance(kind, TemplateResource) and (child := self.stack.child(name)):
            inner = sections_of(child).parameter(key, focus)
            return Lead("property", path, definition.where, inner.value, lambda: [inner], note="not given")
        note = f"not given: the default of {definition.type_name}"
        default = kind.properties[key].default
        return Lead("property", path, definition.where, lambda: picked((default, False), focus), note=note)

    def resource(self, name: str) -> Lead:
        lead, definition = self.property(name, ()), self.resources[name]
        return replace(
            lead, kind="resource", name=self.stack.name_of(name), place=definition.where, note=self._about(name)
        )

    def reference(self, name: str) -> Lead:
        def sources() -> list[Lead]:
            if not isinstance(kind := self.stack.kind(name), NestedType) or not (child := self._made(name)):
                return []
            kind.reference_of(watcher := _Watcher(sections_of(child)))
            return watcher.leads(())

        def value() -> Found:
            return self.stack.resources.reference(name)

        path = self.stack.name_of(name)
        return Lead("reference", path, self.resources[name].where, value, sources, (path, "id"), self._about(name))

    def attribute(self, name: str, path: Focus, focus: Focus = ()) -> Lead:
        def value() -> Found:
            whole = self.stack.resources.attribute(name, list(path))
            if whole[0] is UNKNOWN and focus and not isinstance(self.stack.kind(name), GroupType):
                return self.stack.resources.attribute(name, [*path, *focus])  # a part may be known
            return picked(whole, focus)

        shown = f"{self.stack.name_of(name)}.attributes{dotted((*path, *focus))}"
        where, note = self.resources[name].where, self._about(name)
        return Lead("attribute", shown, where, value, lambda: self._behind(name, path, focus), (shown, path), note)

    def attribute_names(self, name: str, child: Stack) -> list[str]:
        kind = self.stack.kind(name)
        return list(kind.attribute_names(_Watcher(sections_of(child)))) if isinstance(kind, NestedType) else []

    def facade(self, field: str, focus: Focus) -> list[Lead]:
        stack = self.stack.parent
        if stack is None:
            return []
        if stack.members is not None and stack.parent:
            path = (*stack.members[self.stack.holder].path, field)
            is_given = picked(stack.parent.properties(stack.holder), path)[0] is not None
            return [sections_of(stack.parent).property(stack.holder, (*path, *focus))] if is_given else []
        return [sections_of(stack).field(self.stack.holder, field, focus)]

    def field_snippet(self, name: str, field: str) -> Snippet:
        definition = self.resources[name]
        return Snippet(getattr(definition, field), definition.where.at(getattr(self.stack.plan.keys, field)))

    def field(self, name: str, field: str, focus: Focus) -> Lead:
        """One beside the properties, such as the metadata."""
        path = f"{self.stack.name_of(name)}.{getattr(self.stack.plan.keys, field)}"
        return self.tracer.holder("field", path, self.field_snippet(name, field), focus)

    def _behind(self, name: str, path: Focus, focus: Focus) -> list[Lead]:
        kind, whole = self.stack.kind(name), (*path, *focus)
        if isinstance(kind, Value) and whole[:1] in ((), ("value",)):
            return [self.property(name, whole or ("value",))]
        if not isinstance(kind, NestedType) or not (child := self._made(name)):
            return []
        if not whole:
            return [self.attribute(name, (key,)) for key in self.attribute_names(name, child)]
        watcher, data = _Watcher(sections_of(child)), child.data or {"names": list(child.members or ())}
        if isinstance(kind, GroupType) and path and not str(path[0]).startswith("resource."):
            kind.attribute_of(watcher, data, list(path))
            return watcher.gathered(whole[1:] if path[0] == "refs" else focus) or [self.property(name, ())]
        kind.attribute_of(watcher, data, list(whole))
        return watcher.leads(whole)

    def _made(self, name: str) -> Stack | None:
        """A stack that is running reads nothing of a nested one that is not."""
        child = self.stack.child(name)
        return child if child and (child.running or not self.stack.running) else None

    def _passed(self, member: str, focus: Focus) -> Lead:
        group, holder = self.stack.parent, self.stack.holder
        assert group is not None
        path = (*self.stack.passed_at(member), *focus)
        return sections_of(group).property(
            holder, path if picked(group.properties(holder), path)[0] is not None else ()
        )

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


class _Watcher:
    """Stands for a nested stack, and notes what its resource's type reads of it."""

    identity = Identity()

    def __init__(self, inner: Sections) -> None:
        self._inner = inner
        self._outputs: list[str] = []
        self._reads: list[tuple[str, Focus | None]] = []

    def holds(self, name: str) -> bool:
        return name in self._inner.resources

    def expect(self, names: Iterable[str]) -> None:
        pass

    def output_names(self) -> Collection[str]:
        return self._inner.outputs

    def output(self, name: str) -> Answer:
        self._outputs.append(name)
        return None, False

    def reference(self, name: str) -> Answer:
        self._reads.append((name, None))
        return None, False

    def attribute(self, name: str, path: list[Any]) -> Answer:
        self._reads.append((name, tuple(path)))
        return None, False

    def leads(self, path: Focus) -> list[Lead]:
        """`path` is what was asked of the type. What follows an output's name there leads into its value."""
        outputs = []
        for name in self._outputs:
            after = (path[index + 1 :] for index, step in enumerate(path) if step in (name, f"Outputs.{name}"))
            outputs.append(self._inner.output(name, next(after, ())))
        return outputs + [self._read(name, read, ()) for name, read in self._reads if self.holds(name)]

    def gathered(self, focus: Focus) -> list[Lead]:
        """Something of each member, as a list or by name."""
        for reads in (dict(zip(dict(self._reads), self._reads, strict=False)), self._reads) if focus else ():
            if isinstance(focus[0], str) == isinstance(reads, dict) and (key := key_in(reads, focus[0])) is not None:
                return [self._read(*reads[key], focus[1:])]
        return self.leads(())

    def _read(self, name: str, path: Focus | None, focus: Focus) -> Lead:
        return self._inner.reference(name) if path is None else self._inner.attribute(name, path, focus)
