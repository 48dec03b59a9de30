"""What one resource should be, once its inputs are evaluated and checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from heat_like.plan.tree.stacks import Binding, Facade, StackPlan
from heat_like.resources.contract import ResourceType
from heat_like.resources.nested import IncludingType, NestedType
from heat_like.resources.schema import Fault, Map, Property, check_fields
from heat_like.secrecy import Secrecy, within
from heat_like.template.blueprint import ResourceBlueprint
from heat_like.template.evaluator.evaluation import UNKNOWN, Resources, holds_unknown, resolve
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.nodes import NULL, Literal, MapNode, Node
from heat_like.template.evaluator.simulating import only_warned
from heat_like.template.loading.source import Where
from heat_like.template.problems import UNSUPPORTED, Problem, TemplateError, type_name


@dataclass(slots=True)
class Desired:
    """`properties` may hold unknowns, or be unknown as a whole, when resources that it reads have not run."""

    binding: Binding
    properties: Any
    secrecy: Secrecy
    metadata: Any
    metadata_secrecy: Secrecy
    facade: Facade
    update_policy: dict[str, Any] = field(default_factory=dict)


def evaluate_resource(
    plan: StackPlan, resource: ResourceBlueprint, binding: Binding, resources: Resources | None, problems: list[Problem]
) -> Desired:
    """Adds what is wrong to `problems`, and leaves those values unknown."""
    where = resource.definition.where
    if resources is not None:
        plan.scope.budget.add_resource()
    # Under a condition that is unknown, a call may fail only in cases that never arise.
    failures = problems if resource.is_certain else []
    metadata, metadata_secrecy = _evaluate_map(plan, resource.metadata, where, plan.keys.metadata, resources, failures)
    policy, policy_secrecy = _evaluate_map(
        plan, resource.update_policy, where, plan.keys.update_policy, resources, failures
    )
    facade = {"metadata": metadata, "update_policy": policy, "deletion_policy": resource.deletion_policy}
    desired = Desired(
        binding, {}, False, metadata, metadata_secrecy, Facade(facade, bool(metadata_secrecy or policy_secrecy))
    )
    if binding.type.ignores_properties:
        return desired
    failures += resource.failures
    values, secrecy = _evaluate_map(plan, resource.properties, where, plan.keys.properties, resources, failures)
    desired.properties, desired.secrecy = values, secrecy
    if binding.type.update_policy and policy is not UNKNOWN:
        policy_faults: list[Fault] = []
        desired.update_policy = check_fields(binding.type.update_policy, policy, (), policy_faults)
        problems += [
            property_problem(fault, resource, plan.keys.update_policy, policy_secrecy) for fault in policy_faults
        ]
    if values is UNKNOWN:
        return desired
    faults: list[Fault] = []
    desired.properties = binding.type.check_properties(values, faults)
    if isinstance(secrecy, dict):
        desired.secrecy = secrecy = _with_todays_names(binding.type.properties, secrecy)
    if isinstance(binding.type, NestedType) and secrecy is not True:
        desired.secrecy = _with_hidden_parameters(plan, resource, desired, values)
    if resource.external_id is not None:  # the properties of an external resource are not used
        desired.properties = {name: None if holds_unknown(v) else v for name, v in desired.properties.items()}
        return desired
    if type(binding.type).validate is not ResourceType.validate and not holds_unknown(desired.properties):
        try:
            binding.type.validate(desired.properties)
        except BadValue as error:
            faults.append(Fault((), error, on_key=True))
    for fault in faults:
        problem = property_problem(fault, resource, plan.keys.properties, desired.secrecy)
        if not (problem.kind == UNSUPPORTED and only_warned(problem)):
            problems.append(problem)
    return desired


def _evaluate_map(
    plan: StackPlan, node: Node, where: Where, key: str, resources: Resources | None, problems: list[Problem]
) -> tuple[Any, Secrecy]:
    if node is NULL:
        return {}, False
    if type(node) is Literal and type(node.value) is dict:
        return node.value, node.secrecy
    if isinstance(node, MapNode):  # one entry's fault must not hide another's
        values = {}
        secrecy: dict[str, Secrecy] = {}
        for name, item in node.items.items():
            values[name], hidden = _attempt(plan, item, resources, problems)
            if hidden:
                secrecy[name] = hidden
        return values, secrecy or False
    value, hidden = _attempt(plan, node, resources, problems)
    if isinstance(value, dict) or value is None or value is UNKNOWN:
        return {} if value is None else value, hidden
    problems.append(Problem(f"{key} must be a map, not {type_name(value)}", where.at(key)))
    return UNKNOWN, False


def _attempt(plan: StackPlan, node: Node, resources: Resources | None, problems: list[Problem]) -> tuple[Any, Secrecy]:
    try:
        return resolve(node, plan.scope, resources)
    except TemplateError as error:
        problems.extend(error.problems)
        return UNKNOWN, False


def _with_todays_names(fields: Mapping[str, Property], secrecy: dict[str, Secrecy]) -> dict[str, Secrecy]:
    """What is hidden under a former name is hidden under the present one."""
    known = dict(secrecy)
    for name, own in fields.items():
        inner = secrecy.get(name)
        if any(former in secrecy for former in own.formerly):
            known[name] = True
        elif isinstance(inner, dict) and isinstance(own, Map) and own.fields:
            known[name] = _with_todays_names(own.fields, inner)
    return known


def _with_hidden_parameters(
    plan: StackPlan, resource: ResourceBlueprint, desired: Desired, values: dict[str, Any]
) -> Secrecy:
    """A value that a nested template declares hidden is hidden on its way there too."""
    kind, secrecy = desired.binding.type, desired.secrecy
    try:
        template = plan.template_of(resource, kind, desired.properties, secrecy)
    except TemplateError:  # opening it reports that
        return secrecy
    if template is None:
        return secrecy

    def marked(given: Any, known: Secrecy) -> Secrecy:
        if known is True or not isinstance(given, dict):
            return known
        parameters = plan.site.parameters_of(template)
        declared = {name: True for name in given if name in parameters and parameters[name].hidden}
        return {**(known or {}), **declared} or False

    if not isinstance(kind, IncludingType):
        return marked(values, secrecy)
    inner = marked(values.get(key := kind.parameters_property), within(secrecy, key))
    return {**(secrecy or {}), key: inner} if inner and secrecy is not True else secrecy


def property_problem(fault: Fault, resource: ResourceBlueprint, key: str, secrecy: Secrecy) -> Problem:
    named = fault.path[:-1] if fault.on_key and fault.error.values else fault.path
    # A misspelt key is a secret only if the whole map around it is one.
    for step in named:
        secrecy = within(secrecy, str(step))
    hidden = secrecy is True or (bool(secrecy) and named == fault.path)
    subject = f'resource "{resource.definition.name}"'
    if named:
        subject += f', property "{Where(resource.definition.where.source, named).dotted}"'
    problem = fault.error.problem(subject, resource.definition.where.at(key, *fault.path), hidden)
    return replace(problem, on_key=fault.on_key, secret=hidden)
