"""Opens the stacks of a tree: the root at load, and each nested one once its parent's properties are known."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

from heat_like import entry_points
from heat_like.plan.request.inputs import Inputs
from heat_like.resources.contract import ResourceType
from heat_like.resources.installed import TRANSLATED_TYPES, implementation_of, load_type, type_names
from heat_like.resources.nested import TEMPLATE, IncludingType, Member, TemplateResource
from heat_like.secrecy import Secrecy, within
from heat_like.template.blueprint import Blueprint, ResourceBlueprint, build_blueprint
from heat_like.template.definitions import ResourceDefinition, ResourceKeys
from heat_like.template.evaluator.evaluation import UNKNOWN, as_node, holds_unknown
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.simulating import current_simulation
from heat_like.template.inputs.cloud import AMAZON, OPENSTACK
from heat_like.template.inputs.parameters import Given, Parameter, bind
from heat_like.template.inputs.registry import Registry
from heat_like.template.loading import files
from heat_like.template.loading.source import Where
from heat_like.template.problems import BAD_SCHEMA, INVALID, OVER_LIMIT, Problem, Report, TemplateError, unknown_name
from heat_like.template.scope import Bindings, Identity, Scope, Surroundings
from heat_like.template.template import Template, load_template


class UnknownType(TemplateError):
    """No installed plug-in has the type. Another installation might."""


@dataclass(frozen=True)
class Rules:
    """What a tree may hold. `types` says of types, or of patterns of them, whether they may be used.

    `provider` says where AWS's types go. If that is only a guess, the other provider's own types pass too.
    """

    allows_local: bool = True
    region: str | None = None
    types: Mapping[str, bool] = field(default_factory=dict)
    provider: str = OPENSTACK
    is_guess: bool = False

    def allow(self, type_name: str) -> bool:
        if type_name in self.types:
            return self.types[type_name]
        return all(allowed for pattern, allowed in self.types.items() if fnmatchcase(type_name, pattern))


@dataclass
class Site:
    """What all plans of one tree share."""

    surroundings: Surroundings
    defaults: Mapping[str, Given]
    rules: Rules
    templates: dict[tuple[str, str | None], TemplateResource] = field(default_factory=dict)
    # Of the types bound so far: their connectors, and whether the other provider has one of them too.
    connectors: set[str] = field(default_factory=set)
    has_lookalikes: bool = False

    def template_type(self, name: str, text: str | None = None) -> TemplateResource:
        """Without `text`, the template is the file of that name."""
        if (name, text) not in self.templates:
            surroundings = self.surroundings
            surroundings.budget.tick()
            template = load_template(surroundings.files[name] if text is None else text, name, surroundings.limits)
            surroundings.budget.count_items(template.document.items)
            defaulted = {key for key, given in self.defaults.items() if given.value is not None}
            self.templates[name, text] = TemplateResource(template, self.parameters_of(template), defaulted)
        return self.templates[name, text]

    def parameters_of(self, template: Template) -> dict[str, Parameter]:
        return template.parameters_with(self.surroundings.files, self.surroundings.budget)


@dataclass
class Binding:
    """The type that a resource's type name leads to, and the last alias on the way."""

    implementation: str
    type: ResourceType
    alias: str = ""


@dataclass
class Facade:
    """What a nested template may read of its resource."""

    values: dict[str, Any]
    is_hidden: bool


@dataclass
class StackPlan:
    site: Site
    blueprint: Blueprint
    registry: Registry
    keys: ResourceKeys
    depth: int = 0
    # Filled by validation alone: the plan behind each nested resource, and the values that a parent gave.
    nested: dict[str, StackPlan] = field(default_factory=dict)
    given: Mapping[str, Given] = field(default_factory=dict)
    _bindings: dict[str, Binding] = field(default_factory=dict, init=False)

    @classmethod
    def root(cls, inputs: Inputs, bindings: Bindings, identity: Identity, site: Site, report: Report) -> StackPlan:
        blueprint = build_blueprint(Scope(inputs.template, bindings, identity, site.surroundings), report)
        return cls(site, blueprint, Registry.of(inputs.environment.resource_registry), inputs.template.resource_keys)

    @property
    def scope(self) -> Scope:
        return self.blueprint.scope

    def bind(self, resource: ResourceBlueprint) -> Binding:
        if self.registry.scoped:  # then the resource's name counts too
            return self._bind(resource)
        if (type_name := resource.definition.type_name) not in self._bindings:
            self._bindings[type_name] = self._bind(resource)
        return self._bindings[type_name]

    def _bind(self, resource: ResourceBlueprint) -> Binding:
        definition = resource.definition
        try:
            target, alias = self.registry.resolve(definition.type_name, definition.name)
            if target in TRANSLATED_TYPES and self.scope.definitions.is_translated:
                if (binding := self._plug_in(resource, target, alias)).type.is_local:
                    self._check_operation(definition.where)
                return binding
            if target in entry_points.RESOURCE_TYPES.names and "@" not in target:
                binding = self._plug_in(resource, target, alias)
                if binding.type.is_local and not self.site.rules.allows_local:
                    raise BadValue(f"this server does not run {target} ([DEFAULT] allow_local_types)")
                if self.site.rules.types and not self.site.rules.allow(target):
                    raise BadValue(f"the policy does not let you use {target}", kind="Forbidden")
                return binding
        except BadValue as error:
            raise TemplateError(
                error.problem(f'resource "{definition.name}"', self._type_at(resource), False)
            ) from None
        except entry_points.PluginError as error:
            raise TemplateError(Problem(error.message, self._type_at(resource))) from None
        if key := files.find(self.site.surroundings.files, definition.where.source.name, target):
            try:
                return Binding(TEMPLATE, self.site.template_type(key), alias)
            except TemplateError as error:
                raise TemplateError(*as_nested(error.problems)) from None
        through = f' (for "{definition.type_name}")' if alias else ""
        if target.endswith(files.TEMPLATE_SUFFIXES) or "://" in target:
            raise _not_found(f'"{target}"{through}', self._type_at(resource))
        known = [*type_names(), *self.registry.types]
        message = f'no installed plug-in has the resource type "{target}"{through}'
        problem = unknown_name(message, target, known, self._type_at(resource), rule="unknown-type")
        if (simulation := current_simulation()) is None:
            raise UnknownType(problem)
        if (implementation := simulation.stand_in_name(target)) is None:
            raise TemplateError(problem)
        simulation.warn(replace(problem, message=f"{message}, so it is simulated with any property and attribute"))
        return Binding(implementation, load_type(implementation), alias)

    def open_template(
        self,
        resource: ResourceBlueprint,
        binding: Binding,
        properties: dict[str, Any],
        secrecy: Secrecy,
        facade: Facade,
        identity: Identity,
        report: Report,
        pins: dict[str, Any] | None = None,
    ) -> StackPlan:
        """The template must be known: see `template_of`."""
        kind, where = binding.type, self.properties_at(resource)
        template = self.template_of(resource, kind, properties, secrecy)
        assert template is not None
        declared = self.site.parameters_of(template)
        if isinstance(kind, IncludingType):
            key = kind.parameters_property
            passed = dict.fromkeys(declared, UNKNOWN) if properties[key] is UNKNOWN else properties[key]
            properties = {name: UNKNOWN if holds_unknown(value) else value for name, value in passed.items()}
            secrecy, where = within(secrecy, key), where.at(key)
        self._check_depth(resource)
        report.warn(*template.warnings)
        report.error(*template.header_problems)
        given = {name: Given(value, where.at(name), bool(within(secrecy, name))) for name, value in properties.items()}
        values, hidden = bind(declared, given, self.site.defaults, self.site.surroundings, report)
        bindings = Bindings(values, hidden, facade.values, facade.is_hidden, pins or {})
        blueprint = build_blueprint(Scope(template, bindings, identity, self.site.surroundings), report)
        registry = self.registry.below(resource.definition.name, binding.alias)
        return StackPlan(self.site, blueprint, registry, template.resource_keys, self.depth + 1, given=given)

    def template_of(
        self, resource: ResourceBlueprint, kind: ResourceType, properties: dict[str, Any], secrecy: Secrecy
    ) -> Template | None:
        """The template of a nested stack; None while the property that gives it is unknown."""
        if not isinstance(kind, IncludingType):
            return kind.template if isinstance(kind, TemplateResource) else None
        where, value = self.properties_at(resource).at(kind.template_property), properties[kind.template_property]
        if self.site.rules.region and (region := kind.region(properties)) not in (
            None,
            UNKNOWN,
            self.site.rules.region,
        ):
            message = f'a stack can be made only in the region "{self.site.rules.region}" ([DEFAULT] region_name)'
            raise TemplateError(Problem(message, self.properties_at(resource), secret=bool(region and secrecy)))
        if value is UNKNOWN:
            return None
        if within(secrecy, kind.template_property):
            message = "a template cannot derive from a hidden value: pass that value as a parameter"
            raise TemplateError(Problem(message, where, secret=True))
        contents = self.site.surroundings.files
        if kind.holds_text:
            # Text that came from a file keeps that file's name, for its errors and for the names in it.
            name = next((key for key in contents if contents[key] == value), None)
            source = (name, None) if name else (f"{where.source.name}#{resource.definition.name}", value)
        elif key := files.find(contents, where.source.name, value):
            source = (key, None)
        else:
            raise _not_found(f'"{value}"', where)
        try:
            return self.site.template_type(*source).template
        except TemplateError as error:
            raise TemplateError(*as_nested(error.problems)) from None

    def open_group(self, resource: ResourceBlueprint, members: dict[str, Member]) -> StackPlan:
        self._check_depth(resource)
        where, resources = self.properties_at(resource), {}
        for name, member in members.items():
            resources[name] = ResourceBlueprint(
                ResourceDefinition(name, member.type_name, where.at(*member.path)),
                as_node(member.properties, member.secrecy),
                as_node(member.metadata, member.metadata_secrecy),
                deletion_policy=member.deletion_policy,
                replace_policy=member.deletion_policy,
                requires={member.after: None} if member.after else {},
                is_certain=resource.is_certain,
            )
        registry = self.registry.below(resource.definition.name)
        return StackPlan(self.site, Blueprint(self.scope, resources), registry, ResourceKeys(), self.depth + 1)

    def properties_at(self, resource: ResourceBlueprint) -> Where:
        return resource.definition.where.at(self.keys.properties)

    def check_size(self, resources: int, where: Where | None) -> None:
        if resources > (most := self.site.surroundings.limits.max_resources):
            message = f"the stack would have more than {most} resources ([limits] max_resources)"
            raise TemplateError(Problem(message, where, OVER_LIMIT, on_key=True))

    def check_operations(self) -> None:
        if (topology := self.blueprint.topology) and (where := topology.first_operation()):
            self._check_operation(where)

    def charge_members(self, resource: ResourceBlueprint, passed_on: Any, count: int) -> None:
        """Call this before a group's members are made: each gets its own copy of what the group passes on."""
        self.check_size(count, resource.definition.where)
        self.scope.budget.keep(passed_on, resource.definition.where, count)

    def _plug_in(self, resource: ResourceBlueprint, target: str, alias: str) -> Binding:
        site, rules = self.site, self.site.rules
        kind = load_type(implementation := implementation_of(target, rules.provider))
        if kind.connector:
            if kind.connector == AMAZON != rules.provider and not rules.is_guess:
                message = f"{target} needs the provider {AMAZON}, and this stack's is {rules.provider}"
                raise UnknownType(Problem(message, self._type_at(resource), hint=f"Give --provider {AMAZON}."))
            site.connectors.add(kind.connector)
            site.has_lookalikes |= implementation_of(target, OPENSTACK) != target
        return Binding(implementation, kind, alias)

    def _check_operation(self, where: Where) -> None:
        """A playbook or a script can do all that Local::Command can, so the same rules hold."""
        if not self.site.rules.allows_local:
            raise TemplateError(Problem("this server runs no playbook or script ([DEFAULT] allow_local_types)", where))
        if not self.site.rules.allow("Local::Command"):
            message = "the policy does not let you use Local::Command, so it lets you run no playbook or script"
            raise TemplateError(Problem(message, where, "Forbidden"))

    def _check_depth(self, resource: ResourceBlueprint) -> None:
        if self.depth >= (most := self.site.surroundings.limits.max_stack_depth):
            message = f"stacks are nested more than {most} deep ([limits] max_stack_depth)"
            raise TemplateError(Problem(message, self._type_at(resource), hint="Does a template include itself?"))

    def _type_at(self, resource: ResourceBlueprint) -> Where:
        return resource.definition.where.at(self.keys.type)


def bind_root(inputs: Inputs, surroundings: Surroundings, report: Report) -> Bindings:
    template, environment = inputs.template, inputs.environment
    report.warn(*template.warnings)
    report.error(*template.header_problems)
    declared = template.parameters_with(inputs.files, surroundings.budget)
    return Bindings(*bind(declared, environment.parameters, environment.parameter_defaults, surroundings, report))


def _not_found(template: str, where: Where) -> TemplateError:
    return TemplateError(Problem(f"the template {template} was not found", where, rule="unreadable-file"))


def as_nested(problems: list[Problem]) -> list[Problem]:
    """Heat reports most faults of a nested template as a failed validation of its parent."""
    kept = (BAD_SCHEMA, "Forbidden", "InvalidTemplateVersion")
    return [problem if problem.kind in kept else replace(problem, kind=INVALID) for problem in problems]
