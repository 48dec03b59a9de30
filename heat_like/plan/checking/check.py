"""Validation: opens a whole tree of stacks, with everything that a running resource would tell left unknown."""

from collections.abc import Collection
from dataclasses import dataclass, field

from heat_like.errors import suggest
from heat_like.plan.checking.census import Census
from heat_like.plan.checking.lookups import Lookups
from heat_like.plan.request.inputs import Inputs
from heat_like.plan.tree.desired import Desired, evaluate_resource
from heat_like.plan.tree.stacks import Binding, Rules, Site, StackPlan, UnknownType, as_nested, bind_root
from heat_like.resources.contract import ResourceType
from heat_like.resources.nested import GroupType, NestedType, TemplateResource
from heat_like.template.blueprint import ResourceBlueprint, check_outputs
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.nodes import NULL
from heat_like.template.evaluator.references import GetAttribute
from heat_like.template.problems import UNSUPPORTED, Problem, Report, TemplateError
from heat_like.template.scope import Identity, Surroundings

_NESTED_IDENTITY = Identity()
_MOST_LISTED = 50


@dataclass(slots=True)
class _Checked:
    """What other resources can read of one that was checked."""

    type: ResourceType
    outputs: Collection[str] | None = None
    members: list["_Checked"] = field(default_factory=list)


def check_tree(
    inputs: Inputs, identity: Identity, surroundings: Surroundings, rules: Rules, report: Report
) -> StackPlan:
    """Report every fault that shows before anything runs. Gives the root's plan."""
    site = Site(surroundings, inputs.environment.parameter_defaults, rules)
    plan = StackPlan.root(inputs, bind_root(inputs, surroundings, report), identity, site, report)
    lookups = Lookups(surroundings.cloud)
    try:
        check_outputs(plan.blueprint, report)
        lookups.add_parameters(plan)
        _Checker(lookups).check_stack(plan, 1, report)
        if not report.errors:
            lookups.ask(report)
    except TemplateError as error:
        report.error(*error.problems)
    return plan


class _Checker:
    def __init__(self, lookups: Lookups) -> None:
        self._lookups, self._resources = lookups, 0
        self._enclosing: list[ResourceType] = []
        self._census = Census()

    def check_stack(self, plan: StackPlan, copies: int, report: Report) -> dict[str, _Checked]:
        """`copies` says how many stacks like this one the tree will hold."""
        checked = {}
        if topology := plan.blueprint.topology:
            self._resources += copies * len(topology.instances)
            plan.check_size(self._resources, plan.scope.template.top)
            plan.check_operations()
        for name, resource in plan.blueprint.resources.items():
            self._resources += copies
            plan.check_size(self._resources, resource.definition.where)
            try:
                binding = plan.bind(resource)
            except UnknownType as error:
                (report.unsupported if resource.is_certain else report.warn)(error.problems[0])
                report.error(*resource.failures)
            except TemplateError as error:
                report.error(*error.problems)
            else:
                # An empty group's member is never made, so Heat asks only that its type exists.
                if copies:
                    checked[name] = self._check_resource(plan, resource, binding, copies, report)
        for resource in plan.blueprint.resources.values():
            for read in resource.reads:
                _check_read(read, checked, report)
        for read in plan.blueprint.output_reads:
            _check_read(read, checked, report)
        return checked

    def _check_resource(
        self, plan: StackPlan, resource: ResourceBlueprint, binding: Binding, copies: int, report: Report
    ) -> _Checked:
        problems: list[Problem] = []
        desired = evaluate_resource(plan, resource, binding, None, problems)
        holder = self._enclosing[-1] if self._enclosing else None
        for problem in problems:
            if holder and isinstance(binding.type, TemplateResource) and problem.on_key:  # a stray or missing property
                report.overlooked(problem, even_offline=isinstance(holder, GroupType) and holder.is_validated_leniently)
            elif problem.kind == UNSUPPORTED:
                (report.refused_at_create if resource.is_certain else report.warn)(problem)
            else:
                report.error(problem)
        if binding.type.has_effects and not isinstance(binding.type, NestedType):
            self._lookups.add_properties(plan, resource, desired)
        _check_policies(plan, resource, binding.type, report)
        checked = _Checked(binding.type)
        # A template may include itself under a condition that only the running stack can decide.
        is_repeat = isinstance(binding.type, TemplateResource) and binding.type in self._enclosing
        if isinstance(binding.type, NestedType) and (resource.is_certain or not is_repeat):
            inner = report.fresh()
            self._enclosing.append(binding.type)
            try:
                self._check_nested(plan, resource, desired, checked, copies, inner)
            finally:
                self._enclosing.pop()
                report.error(*as_nested(inner.errors))
                report.warn(*inner.warnings)
        return checked

    def _check_nested(
        self,
        plan: StackPlan,
        resource: ResourceBlueprint,
        desired: Desired,
        checked: _Checked,
        copies: int,
        report: Report,
    ) -> None:
        kind, properties = desired.binding.type, desired.properties
        if properties is UNKNOWN:
            properties = dict.fromkeys(kind.properties, UNKNOWN)
        if isinstance(kind, GroupType):
            members, each = kind.samples(properties, desired.secrecy)
            plan.charge_members(resource, properties[kind.passed_on], copies * each * len(members))
            child = plan.nested[resource.definition.name] = plan.open_group(resource, members)
            checked.members = list(self.check_stack(child, copies * each, report).values())
            return
        try:
            if (template := plan.template_of(resource, kind, properties, desired.secrecy)) is None:
                return
        except TemplateError as error:
            report.error(*error.problems)
            return
        registry = plan.registry.below(resource.definition.name, desired.binding.alias)
        plan.check_size(
            self._resources + copies * self._census.fewest(plan.site, template, registry), resource.definition.where
        )
        child = plan.nested[resource.definition.name] = plan.open_template(
            resource, desired.binding, properties, desired.secrecy, desired.facade, _NESTED_IDENTITY, report
        )
        check_outputs(child.blueprint, report)
        if resource.is_certain:
            self._lookups.add_parameters(child)
        if not child.scope.definitions.incomplete:
            checked.outputs = child.scope.definitions.outputs
        self.check_stack(child, copies, report)


def _check_policies(plan: StackPlan, resource: ResourceBlueprint, kind: ResourceType, report: Report) -> None:
    definition, keys = resource.definition, plan.keys
    has_none = resource.update_policy is definition.creation_policy is NULL and resource.external_id is None
    if kind.ignores_properties or (has_none and resource.deletion_policy == resource.replace_policy == "Delete"):
        return

    def refuse(key: str, what: str) -> None:
        message = f"{what} is not supported for {definition.type_name}"
        report.unsupported(Problem(message, definition.where.at(key), on_key=True))

    for key, policy in (
        (keys.deletion_policy, resource.deletion_policy),
        (keys.replace_policy, resource.replace_policy),
    ):
        if policy == "Snapshot":
            refuse(key, "the policy Snapshot")
            break
    # A nested template can read its update policy, and gives it a meaning of its own.
    if resource.update_policy.render() and not kind.update_policy and not isinstance(kind, TemplateResource):
        message = f"{definition.type_name} has no {keys.update_policy}"
        report.unsupported(Problem(message, definition.where.at(keys.update_policy), on_key=True))
    if definition.creation_policy is not NULL:
        refuse(keys.creation_policy, keys.creation_policy)
    if resource.external_id is not None and isinstance(kind, NestedType):
        refuse(keys.external_id, keys.external_id)


def _check_read(read: GetAttribute, checked: dict[str, _Checked], report: Report) -> None:
    path, target = read.known_path, checked.get(read.target or "")
    if target is None or not path or not isinstance(path[0], str):
        return
    if path[0] in target.type.attributes and not isinstance(target.type, NestedType):
        return
    name: str | None = path[0]
    readers = [target]
    if isinstance(target.type, GroupType):
        name, readers = target.type.forwarded(path), target.members
    if name is None or name == "show" or name.startswith("resource."):
        return
    for reader in readers:
        if reader.type.ignores_properties or reader.type.has_open_attributes or isinstance(reader.type, GroupType):
            continue
        is_template = isinstance(reader.type, TemplateResource)
        known = reader.outputs if is_template else reader.type.attributes
        if known is not None and name not in known:
            message = f'{read.name}: the resource "{read.target}" has no attribute "{name}"'
            hint = suggest(name, known) or (f"It has: {', '.join(known)}." if 0 < len(known) <= _MOST_LISTED else "")
            # Heat finds a missing output of a nested template only when it is read.
            (report.warn if is_template else report.error)(Problem(message, read.where.at(1), hint=hint))
