"""The static pass: from a template and its parameters to the resources and outputs of one stack."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from heat_like.errors import suggest
from heat_like.template.definitions import OutputDefinition, ResourceDefinition
from heat_like.template.evaluator.conditions import Undecided
from heat_like.template.evaluator.evaluation import UNKNOWN, resolve
from heat_like.template.evaluator.function import Function
from heat_like.template.evaluator.nodes import NULL, Failed, Literal, Malformed, Node, walk
from heat_like.template.evaluator.references import GetAttribute, Reference, missing_resource
from heat_like.template.graph import find_cycles
from heat_like.template.loading.source import Where
from heat_like.template.problems import BAD_REFERENCE, INVALID, LimitExceeded, Problem, Report, TemplateError, type_name
from heat_like.template.scope import Scope

if TYPE_CHECKING:
    from heat_like.template.tosca.topology import Topology


@dataclass(slots=True)
class ResourceBlueprint:
    """A resource after the static pass.

    `failures` are calls that can give no value; they count unless the type ignores its properties. `is_certain` is
    false while the resource's condition is unknown.
    """

    definition: ResourceDefinition
    properties: Node = NULL
    metadata: Node = NULL
    update_policy: Node = NULL
    deletion_policy: str = "Delete"
    replace_policy: str = "Delete"
    external_id: str | None = None
    requires: dict[str, None] = field(default_factory=dict)  # an ordered set
    reads: list[GetAttribute] = field(default_factory=list)
    failures: list[Problem] = field(default_factory=list)
    is_certain: bool = True


@dataclass(slots=True)
class OutputBlueprint:
    """An output after the static pass. One whose condition is false has the value null."""

    definition: OutputDefinition
    value: Node
    export: Node | None
    verdict: bool | None


@dataclass
class Blueprint:
    scope: Scope
    resources: dict[str, ResourceBlueprint]
    output_reads: list[GetAttribute] = field(default_factory=list)
    topology: Topology | None = None


def build_blueprint(scope: Scope, report: Report) -> Blueprint:
    """Fold the resources, and report what is wrong with them. Outputs wait for `fold_output`.

    Raises LimitExceeded, as the other functions here do.
    """
    try:
        with scope.budget as budget:
            budget.tick()
            return _build_blueprint(scope, report)
    except LimitExceeded as error:
        raise error.at(scope.template.top) from None


def _build_blueprint(scope: Scope, report: Report) -> Blueprint:
    definitions = scope.definitions
    report.error(*definitions.problems)
    if definitions.tell:
        definitions.tell(report)
    for name, (node, where) in definitions.conditions.items():
        report.error(*(part.problem for part in walk(node) if isinstance(part, Malformed)))
        try:
            scope.decide_named(name, where)
        except LimitExceeded:
            raise
        except TemplateError as error:  # Heat lets a call fail here, unless something uses the condition
            (report.error if isinstance(node, Literal) else report.warn)(*error.problems)
    _check_assertions(scope, report)
    resources = {}
    for name, definition in definitions.resources.items():
        verdict = definition.condition is None or _has_resource(scope, name, report)
        if verdict is not False:
            scope.budget.add_resource()
            resources[name] = _fold_resource(definition, bool(verdict), scope, report)
    for cycle in find_cycles({name: resource.requires for name, resource in resources.items()}):
        message = f"these resources depend on one another in a circle: {cycle}"
        report.error(
            Problem(message, resources[cycle.start].definition.where, "CircularDependencyException", on_key=True)
        )
    return Blueprint(scope, resources, topology=definitions.topology)


def fold_output(definition: OutputDefinition, scope: Scope) -> OutputBlueprint:
    verdict = scope.decide(definition.condition, definition.where.at(scope.template.resource_keys.condition))
    if verdict is False:
        return OutputBlueprint(definition, NULL, None, verdict)
    with scope.budget:
        export = _fold(definition.export, scope, definition.where) if definition.export else None
        return OutputBlueprint(definition, _fold(definition.value, scope, definition.where), export, verdict)


def check_outputs(blueprint: Blueprint, report: Report) -> None:
    """Heat refuses a malformed output, but runs a stack whose output merely cannot be evaluated."""
    with blueprint.scope.budget:
        _check_outputs(blueprint, report)


def _check_outputs(blueprint: Blueprint, report: Report) -> None:
    scope = blueprint.scope
    for definition in scope.definitions.outputs.values():
        try:
            output = fold_output(definition, scope)
        except LimitExceeded:
            raise
        except TemplateError as error:
            report.error(*error.problems)
            continue
        for node, is_certain in _parts([output.value, output.export or NULL], bool(output.verdict)):
            if isinstance(node, Malformed):
                report.error(node.problem)
            elif isinstance(node, Failed) and is_certain:
                report.warn(node.problem)
            elif isinstance(node, Reference) and (problem := _bad_target(node, is_certain, scope, report, INVALID)):
                (report.error if isinstance(node, GetAttribute) else report.warn)(problem)
            elif isinstance(node, GetAttribute):
                blueprint.output_reads.append(node)


def _fold(tree: Node, scope: Scope, where: Where) -> Node:
    """Fold a tree whose value will be stored or sent, and charge for the data in it."""
    if tree is NULL:
        return tree
    try:
        scope.budget.tick()
        tree = tree.fold(scope)
        if data := tree.value if type(tree) is Literal else _data_in(tree):
            scope.budget.keep(data, where)
    except LimitExceeded as error:
        raise error.at(where) from None
    return tree


def _data_in(tree: Node) -> list[Any]:
    """A call's arguments are left out: they are measured when it is evaluated."""
    data, pending = [], [tree]
    for node in pending:
        if type(node) is Literal:
            data.append(node.value)
        elif not isinstance(node, Function):
            pending += node.children()
    return data


def _fold_resource(definition: ResourceDefinition, is_certain: bool, scope: Scope, report: Report) -> ResourceBlueprint:
    keys = scope.template.resource_keys
    resource = ResourceBlueprint(definition, _fold(definition.properties, scope, definition.where))
    resource.is_certain, trees = is_certain, [resource.properties]
    if not (definition.metadata is definition.update_policy is NULL):
        resource.metadata = _fold(definition.metadata, scope, definition.where)
        resource.update_policy = _fold(definition.update_policy, scope, definition.where)
        trees += [resource.metadata, resource.update_policy]
    for index, name in enumerate(definition.depends_on):
        if name not in scope.definitions.resources and scope.has_resource(name) is False:
            where = definition.where.at(keys.depends_on, index)
            report.error(
                replace(missing_resource(name, scope).problem(keys.depends_on, where, False), kind=BAD_REFERENCE)
            )
        elif _has_resource(scope, name, report) is not False:
            resource.requires[name] = None
    for node, is_reached in _parts(trees, True):
        if isinstance(node, Malformed):
            report.error(node.problem)
        elif isinstance(node, Failed) and is_reached and is_certain:
            resource.failures.append(node.problem)
        elif isinstance(node, Reference):
            if problem := _bad_target(node, is_reached and is_certain, scope, report, BAD_REFERENCE):
                report.error(problem)
            elif (target := node.target) is not None:
                if is_reached:
                    resource.requires[target] = None
                if isinstance(node, GetAttribute):
                    resource.reads.append(node)
    if not (definition.deletion_policy is definition.replace_policy is definition.external_id is NULL):
        _fold_policies(resource, scope, report)
    return resource


def _fold_policies(resource: ResourceBlueprint, scope: Scope, report: Report) -> None:
    definition, keys, policies = resource.definition, scope.template.resource_keys, scope.template.deletion_policies

    def static_text(node: Node, key: str) -> Any:
        where = definition.where.at(key)
        node = _fold(node, scope, where)
        if any(isinstance(part, Reference) for part in walk(node)):
            report.error(Problem(f"{key} cannot depend on a resource", where))
            return None
        try:
            value, is_hidden = resolve(node, scope)
        except TemplateError as error:
            report.error(*error.problems)
            return None
        if is_hidden:
            report.error(Problem(f"{key} is shown with the resource, so it cannot be hidden", where))
            return None
        if value is not None and value is not UNKNOWN and not isinstance(value, str):
            report.error(Problem(f"{key} must be text, not {type_name(value)}", where))
            return None
        return value

    def policy(node: Node, key: str) -> str | None:
        if not isinstance(name := static_text(node, key), str):
            return None
        if name not in policies:
            message = f'{key} must be one of {", ".join(policies)}, not "{name}"'
            report.error(Problem(message, definition.where.at(key), hint=suggest(name, policies)))
        return policies.get(name)

    resource.deletion_policy = policy(definition.deletion_policy, keys.deletion_policy) or "Delete"
    resource.replace_policy = policy(definition.replace_policy, keys.replace_policy) or resource.deletion_policy
    resource.external_id = static_text(definition.external_id, keys.external_id)
    if resource.external_id is not None and definition.depends_on:
        report.error(Problem("an external resource cannot depend on others", definition.where.at(keys.depends_on)))


def _parts(trees: list[Node], is_certain: bool) -> list[tuple[Node, bool]]:
    """Every node that is not data, and whether it is sure to be evaluated."""
    found: list[tuple[Node, bool]] = []
    _add_parts(trees, is_certain, found)
    return found


def _add_parts(nodes: Iterable[Node], is_reached: bool, found: list[tuple[Node, bool]]) -> None:
    for node in nodes:
        if type(node) is not Literal:
            found.append((node, is_reached))
            _add_parts(node.children(), is_reached and not isinstance(node, Undecided), found)


def _bad_target(reference: Reference, is_certain: bool, scope: Scope, report: Report, kind: str) -> Problem | None:
    if (name := reference.target) is not None and _has_resource(scope, name, report) is not False:
        return None
    name_node = reference.name_node()
    where: Where = reference.where.at(0) if isinstance(reference, GetAttribute) else reference.where
    if name is None:
        if isinstance(name_node, Literal):
            return Problem(f"{reference.name}: a resource's name must be text, not {type_name(name_node.value)}", where)
        if any(isinstance(part, Reference) for part in walk(name_node)):
            return Problem(f"{reference.name}: a resource's name cannot come from another resource", where)
        return None
    if is_certain or name not in scope.definitions.resources:
        hidden = isinstance(name_node, Literal) and bool(name_node.secrecy)
        return replace(missing_resource(name, scope).problem(reference.name, where, hidden), kind=kind)
    return None


def _has_resource(scope: Scope, name: str, report: Report) -> bool | None:
    try:
        return scope.has_resource(name)
    except LimitExceeded:
        raise
    except TemplateError as error:
        report.error(*error.problems)
        return None


def _check_assertions(scope: Scope, report: Report) -> None:
    for assertion in scope.definitions.assertions:
        try:
            if scope.decide(assertion.when, assertion.where) and scope.decide(assertion.test, assertion.where) is False:
                report.error(Problem(f'rule "{assertion.rule}" is broken: {assertion.description}', assertion.where))
        except LimitExceeded:
            raise
        except TemplateError as error:
            report.error(*error.problems)
