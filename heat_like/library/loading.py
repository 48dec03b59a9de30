"""`heat_like.load`: a checked template as plain values, with no engine, database or cloud."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from heat_like.config import read_limits
from heat_like.errors import HeatLikeError
from heat_like.library.values import GivenValues, PathName, path_names, template_name
from heat_like.plan.advice.tree import advise
from heat_like.plan.tree.graph import planned_nodes
from heat_like.plan.tree.stacks import StackPlan
from heat_like.secrecy import Secrecy, masked
from heat_like.sources.checking import check_file
from heat_like.template.blueprint import fold_output
from heat_like.template.evaluator.evaluation import UNKNOWN, resolve
from heat_like.template.evaluator.nodes import MapNode, Node
from heat_like.template.findings import Finding, as_finding, not_ignored
from heat_like.template.problems import Problem, TemplateError, render_all
from heat_like.template.rendering import render


class InvalidTemplate(HeatLikeError):
    """`findings` has the errors of the template, of its values and of the files that they name."""

    def __init__(self, message: str, kind: str, findings: list[Finding]) -> None:
        super().__init__(message, kind)
        self.findings = findings

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message, self.kind, self.findings)


def invalid_template(errors: list[Problem]) -> InvalidTemplate:
    return InvalidTemplate(render_all(errors), errors[0].kind, [as_finding(error, "error") for error in errors])


@dataclass(frozen=True, kw_only=True)
class DeclaredResource:
    """A resource, or an instance of a TOSCA node. `needs` names those that it waits for.

    It `has_unlisted_properties` if one function gives them all, and that map is unknown or hidden.
    """

    name: str
    type: str
    properties: dict[str, Any]
    has_unlisted_properties: bool
    needs: list[str]


class LoadedTemplate:
    """Hidden values are masked, and whatever only a running stack can tell is UNKNOWN."""

    def __init__(self, plan: StackPlan, warnings: list[Problem]) -> None:
        self._plan, self._warnings, template = plan, warnings, plan.scope.template
        self.language: str = template.language
        self.version: str = template.version
        self.description: str = template.description

    def __repr__(self) -> str:
        return f"<LoadedTemplate {self._plan.scope.template.name!r}, {self.language} {self.version}>"

    @cached_property
    def warnings(self) -> list[Finding]:
        """Those that `heat-like validate` gives."""
        found = not_ignored([*self._warnings, *advise(self._plan).warnings()])
        return [as_finding(problem, "warning") for problem in found]

    @cached_property
    def parameters(self) -> dict[str, Any]:
        scope = self._plan.scope
        return {name: _shown(scope.parameters[name], name in scope.bindings.hidden) for name in scope.declared}

    @cached_property
    def resources(self) -> dict[str, DeclaredResource]:
        """Those whose condition is false are left out."""
        properties = self._properties()
        return {
            (name := node["resource_name"]): DeclaredResource(
                name=name,
                type=node["resource_type"],
                properties=properties[name] or {},
                has_unlisted_properties=properties[name] is None,
                needs=node["needs"],
            )
            for node in planned_nodes(self._plan)
        }

    @cached_property
    def outputs(self) -> dict[str, Any]:
        scope, values = self._plan.scope, {}
        for name, definition in scope.definitions.outputs.items():
            output = fold_output(definition, scope)
            values[name] = UNKNOWN if output.verdict is None else self._value(output.value)
        return values

    def resolved(self) -> dict[str, Any]:
        """The template as `heat-like resolve` prints it."""
        return deepcopy(render(self._plan.blueprint))

    def _properties(self) -> dict[str, dict[str, Any] | None]:
        blueprint = self._plan.blueprint
        if topology := blueprint.topology:
            static = topology.static
            return {
                one.name: {
                    key: self._value(static.value(one.node, "properties", key).node)
                    for key in topology.keys_of(one.node, "properties")
                }
                for one in topology.instances
            }
        return {name: self._entries(resource.properties) for name, resource in blueprint.resources.items()}

    def _entries(self, node: Node) -> dict[str, Any] | None:
        """One entry that fails must not hide the others."""
        if isinstance(node, MapNode):
            return {key: self._value(item) for key, item in node.items.items()}
        whole = self._value(node)
        return {} if whole is None else whole if isinstance(whole, dict) else None

    def _value(self, node: Node) -> Any:
        """A call that fails has been told of, as a warning."""
        try:
            return _shown(*resolve(node, self._plan.scope))
        except TemplateError:
            return UNKNOWN


def load(
    path: PathName,
    *,
    environments: Iterable[PathName] = (),
    parameters: Mapping[str, Any] | None = None,
    provider: str | None = None,
    config_files: Iterable[PathName] = (),
) -> LoadedTemplate:
    """Read and check a template or a CSAR, as `heat-like validate` does. Raises InvalidTemplate."""
    limits = read_limits(path_names(config_files, "config_files"))
    checked = check_file(template_name(path), GivenValues(environments, parameters, provider), limits)
    if checked.errors:
        raise invalid_template(checked.errors)
    assert checked.plan is not None
    return LoadedTemplate(checked.plan, checked.warnings)


def _shown(value: Any, secrecy: Secrecy) -> Any:
    """A copy, since values are shared with the cache of parsed templates."""
    return deepcopy(masked(value, secrecy))
