"""The runtime pass: references, attributes and outputs, each evaluated only when something asks for it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from heat_like.db.store import Store
from heat_like.engine.runs.ledger import unique_name
from heat_like.engine.stacks.facilities import CopyFacilities
from heat_like.engine.stacks.logins import StoredLogins, usable_login
from heat_like.engine.stacks.software import Software
from heat_like.engine.stacks.stored_inputs import (
    bindings_of,
    directory_of,
    files_of,
    identity_of,
    rules_of,
    surroundings_of,
    template_of,
    unpack,
)
from heat_like.engine.stacks.tree import Tree
from heat_like.engine.topology.values import ByFormerNames, NodeValues
from heat_like.errors import HeatLikeError
from heat_like.plan.request.inputs import Inputs
from heat_like.plan.tree.stacks import Site
from heat_like.records import FAILED, Copy, Stack
from heat_like.resources.connector import patiently
from heat_like.resources.contract import Observation, ResourceType, Step, StepFailed, describe
from heat_like.resources.facilities import Signalled
from heat_like.resources.installed import load_type
from heat_like.resources.nested import TEMPLATE, Answer, NestedType, TemplateResource
from heat_like.resources.schema import Attribute
from heat_like.secrecy import scrubbed
from heat_like.settings import Settings
from heat_like.template.blueprint import fold_output
from heat_like.template.evaluator.evaluation import Resources, resolve
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.nodes import walk
from heat_like.template.evaluator.references import Reference, follow
from heat_like.template.excerpts import Excerpts, excerpt_text, read_excerpts
from heat_like.template.lazy import lazy
from heat_like.template.problems import TemplateError
from heat_like.template.scope import Identity, Scope, Surroundings
from heat_like.template.template import Template, load_template
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, OWN_ATTRIBUTES

_ANY_TEMPLATE = TemplateResource()
_OPEN_ATTRIBUTE = Attribute("")
_NOTHING: Answer = (None, False)
_MOST_EXCERPTS = 20


def type_of(copy: Copy) -> ResourceType:
    return _ANY_TEMPLATE if copy.implementation == TEMPLATE else load_type(copy.implementation)


@dataclass(eq=False, slots=True)
class _Evaluated:
    """What is known of one stack. It leads back to no runtime, so a large tree is freed without the collector."""

    scope: Scope | None = None
    outputs: dict[str, Answer | TemplateError] = field(default_factory=dict)
    node_values: NodeValues | None = None


class Runtime:
    """One request's, or one owner's, access to a tree. It fetches an attribute once, until told to forget."""

    def __init__(self, tree: Tree, store: Store, settings: Settings) -> None:
        self.tree, self.store, self.settings = tree, store, settings
        self.software = Software(store, tree.root.project)
        # The copies whose types have read each copy's data.
        self.watchers: dict[str, set[str]] = {}
        # Only an owner can hand a signal to a copy.
        self.deliver: Callable[[Copy, Any], Signalled] | None = None
        self.nested_answers: dict[tuple[Any, ...], Answer] = {}
        self._evaluated: dict[str, _Evaluated] = {}
        self._fetched: dict[tuple[str, str], Any] = {}
        self._memos: dict[str, dict[str, Any]] = {}

    @lazy
    def inputs(self) -> Inputs:
        return unpack(self.tree.root.definition, self.store, self.settings.limits)

    @lazy
    def directory(self) -> str:
        return directory_of(self.tree.root.definition, self.store)

    @lazy
    def surroundings(self) -> Surroundings:
        root = self.tree.root
        cloud = StoredLogins(root, root.definition.provider, self.settings)
        files = files_of(root.definition, self.store)
        return surroundings_of(root, files, cloud, root.definition.ssh_access, self.store, self.settings.limits)

    @lazy
    def site(self) -> Site:
        definition = self.tree.root.definition
        rules = rules_of(definition.type_rules, definition.provider, self.settings)
        return Site(self.surroundings, self.inputs.environment.parameter_defaults, rules)

    def view(self, stack: Stack, scope: Scope | None = None) -> StackView:
        """With `scope`, a fresh view of a stack that has just been opened."""
        if scope or stack.id not in self._evaluated:
            self._evaluated[stack.id] = _Evaluated(scope)
        return StackView(self, stack, self._evaluated[stack.id])

    def step_of(self, copy: Copy) -> Step:
        details, name = copy.details, unique_name(self.tree.stacks[copy.stack_id], copy.first_name, copy.id)
        step = Step(copy.name, name, details.properties, details.secrecy, None, copy.physical_id, details.data)
        step.engine, step.stack_id = CopyFacilities(self, copy), copy.stack_id
        if connector := type_of(copy).connector:
            step.login = usable_login(connector, self.tree.root.login(connector), self.settings)
        return step

    def observe(self, copy: Copy) -> Observation | None:
        """For a request. Raises StepFailed, with no hidden value in it."""
        kind, details = type_of(copy), copy.details
        try:
            seen = patiently(kind.connector, lambda: kind.observe(self.step_of(copy)))
        except Exception as error:
            raise StepFailed(scrubbed(describe(error), details.properties, details.secrecy)) from None
        if seen and seen.fault:
            seen.fault = scrubbed(seen.fault, details.properties, details.secrecy)
        return seen

    def attribute(self, copy: Copy, kind: ResourceType, name: str) -> Answer:
        details = copy.details
        if (schema := kind.attributes.get(name, _OPEN_ATTRIBUTE if kind.has_open_attributes else None)) is None:
            if kind.ignores_properties or name == "show":
                return _NOTHING
            raise BadValue("the resource {1} has no attribute {0}", name, copy.name, near=kind.attributes)
        hidden = schema.hidden or bool(details.secrecy) or details.read_hidden
        if name in details.attributes:
            return details.attributes[name], hidden
        if (copy.id, name) not in self._fetched:
            try:
                step = self.step_of(copy)
                step.memo = self._memos.setdefault(copy.id, {})
                self._fetched[copy.id, name] = (
                    patiently(kind.connector, lambda: kind.attribute(step, name))
                    if kind.has_effects
                    else kind.attribute(step, name)
                )
            except Exception as error:  # a plug-in's failure spoils only what asked
                words = error.describe(False) if isinstance(error, BadValue) else str(error)
                cause = Exception(scrubbed(words, details.properties, details.secrecy))
                raise BadValue("cannot fetch {} of {}: {}", name, copy.name, cause) from None
        return self._fetched[copy.id, name], hidden

    def forget_fetched(self) -> None:
        self._fetched.clear()
        self._memos.clear()
        self.nested_answers.clear()


class StackView:
    """What functions can read of one stack. Names are those of its template, which a rename may have left behind."""

    def __init__(self, runtime: Runtime, stack: Stack, evaluated: _Evaluated) -> None:
        self._runtime, self._tree, self.stack = runtime, runtime.tree, stack
        self._evaluated, self._outputs = evaluated, evaluated.outputs

    @property
    def scope(self) -> Scope:
        if self._evaluated.scope is None:
            template = template_of(self.stack.definition, self._runtime.store, self._runtime.settings.limits)
            self._evaluated.scope = self._scope_of(template)
        return self._evaluated.scope

    @property
    def identity(self) -> Identity:
        return identity_of(self.stack)

    def holds(self, name: str) -> bool:
        return self._current(name) is not None

    def has_failed(self, name: str) -> bool:
        return (copy := self._current(name)) is None or copy.status == FAILED or not copy.exists

    def expect(self, names: Iterable[str]) -> None:
        renamed = self.stack.definition.renamed
        self._tree.expect(self.stack, (renamed.get(name, name) for name in names) if renamed else names)

    def output_names(self) -> Collection[str]:
        if excerpts := self._excerpts():
            return excerpts["own"]
        return self.scope.definitions.outputs if self.stack.definition.template else ()

    def output_description(self, name: str) -> str:
        return (self._excerpt(name) or self.scope).definitions.outputs[name].description

    def output(self, name: str) -> Answer:
        if name not in self._outputs:
            answer = self._evaluate(name, excerpt) if (excerpt := self._excerpt(name)) else None
            self._outputs[name] = answer if isinstance(answer, tuple) else self._evaluate(name, self.scope)
        if isinstance(answer := self._outputs[name], TemplateError):
            raise answer
        return answer

    def reference(self, name: str) -> Answer:
        return self.reference_of(copy) if (copy := self._existing(name)) else _NOTHING

    def attribute(self, name: str, path: list[Any]) -> Answer:
        return self.attribute_of(copy, path) if (copy := self._existing(name)) else _NOTHING

    def reference_of(self, copy: Copy) -> Answer:
        kind = self._type(copy)
        if isinstance(kind, NestedType):
            return kind.reference_of(child) if (child := self._child(copy)) else _NOTHING
        if kind.reference_attribute and not copy.details.is_external:
            return self._runtime.attribute(copy, kind, kind.reference_attribute)
        return copy.physical_id or copy.first_name, False

    def attribute_of(self, copy: Copy, path: list[Any]) -> Answer:
        if not path:
            answers = {key: self.attribute_of(copy, [key]) for key in self.attribute_names_of(copy)}
            return {key: value for key, (value, _) in answers.items()}, any(hidden for _, hidden in answers.values())
        if copy.details.node:
            values = NodeValues(self._tree, self.stack, self._runtime.settings.limits)
            value, hidden = values.attribute(copy.name, ["", ATTRIBUTES, path[0]])
            return follow(value, path[1:]), hidden
        kind = self._type(copy)
        if isinstance(kind, NestedType):
            if (child := self._child(copy)) is None:
                return _NOTHING
            known, key = self._runtime.nested_answers, (child._evaluated, *path)
            if key not in known:  # each one can go through thousands of members
                known[key] = kind.attribute_of(child, copy.details.data, path)
            return known[key]
        value, hidden = self._runtime.attribute(copy, kind, path[0])
        return follow(value, path[1:]), hidden

    def attribute_names_of(self, copy: Copy) -> list[str]:
        if node := copy.details.node:
            return [*OWN_ATTRIBUTES, *node["spec"]["attributes"]]
        kind = self._type(copy)
        if isinstance(kind, NestedType):
            return list(kind.attribute_names(child)) if (child := self._child(copy)) else []
        return [key for key in kind.attributes if key != "show"]

    @property
    def _output_values(self) -> Resources:
        if self._evaluated.node_values is None:
            limits, topology = self._runtime.settings.limits, self.scope.definitions.topology
            self._evaluated.node_values = NodeValues(self._tree, self.stack, limits, topology=topology)
        return ByFormerNames(self._evaluated.node_values, self.stack.definition.renamed)

    def _evaluate(self, name: str, scope: Scope) -> Answer | TemplateError:
        try:
            tree = fold_output(scope.definitions.outputs[name], scope).value
            self.expect(filter(None, (node.target for node in walk(tree) if isinstance(node, Reference))))
            value, secrecy = resolve(tree, scope, self._output_values if scope.definitions.topology else self)
        except TemplateError as error:
            return error
        return value, bool(secrecy)

    def _scope_of(self, template: Template) -> Scope:
        return Scope(template, bindings_of(self.stack.definition), self.identity, self._runtime.surroundings)

    def _excerpts(self) -> Excerpts | None:
        """None once the whole template is open, or is the cheaper way."""
        digest = self.stack.definition.excerpts
        if not digest or self._evaluated.scope or len(self._outputs) >= _MOST_EXCERPTS:
            return None
        return read_excerpts(self._runtime.store.content(digest))

    def _excerpt(self, output: str) -> Scope | None:
        if not (text := (excerpts := self._excerpts()) and excerpt_text(excerpts, output)):
            return None
        try:
            limits = self._runtime.settings.limits
            scope = self._scope_of(load_template(text, self.stack.definition.template_name, limits))
            return scope if output in scope.definitions.outputs else None
        except TemplateError:  # as JSON, it can be past a limit
            return None

    def _current(self, name: str) -> Copy | None:
        return self._tree.current(self.stack, self.stack.definition.renamed.get(name, name))

    def _existing(self, name: str) -> Copy | None:
        copy = self._current(name)
        return copy if copy and copy.exists else None

    def _child(self, copy: Copy) -> StackView | None:
        stack = self._tree.stack(copy.child_id) if copy.child_id else None
        return self._runtime.view(stack) if stack else None

    @staticmethod
    def _type(copy: Copy) -> ResourceType:
        try:
            return type_of(copy)
        except HeatLikeError as error:
            raise BadValue(error.message) from None
