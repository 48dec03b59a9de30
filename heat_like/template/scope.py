"""All that the static pass knows of one stack."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from heat_like.settings import Limits
from heat_like.template.definitions import Definitions
from heat_like.template.evaluator.evaluation import UNKNOWN, resolve
from heat_like.template.evaluator.nodes import Literal, Node
from heat_like.template.evaluator.simulating import is_simulated, only_warned
from heat_like.template.inputs.cloud import Cloud
from heat_like.template.lazy import lazy
from heat_like.template.limits.budget import Budget
from heat_like.template.loading.files import Files
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, TemplateError, type_name, unknown_name

if TYPE_CHECKING:
    from heat_like.template.inputs.parameters import Parameter
    from heat_like.template.template import Template
    from heat_like.template.tosca.dialect import Dialect

_LONGEST_CONDITION_CHAIN = 60


@dataclass(frozen=True)
class Identity:
    """A stack's names. They are unknown while a template is only checked."""

    name: str = UNKNOWN
    id: str = UNKNOWN
    project: str = UNKNOWN

    @property
    def arn(self) -> str:
        if UNKNOWN in (self.name, self.id, self.project):
            return UNKNOWN  # type: ignore[no-any-return]
        return f"arn:openstack:heat::{self.project}:stacks/{self.name}/{self.id}"


@dataclass(frozen=True)
class Surroundings:
    """What all stacks of one tree share. What depends on `exports` is unknown without them.

    `exports` gives an exported value and whether it is hidden, or None if nothing has that name. `dialect` gives what
    reads TOSCA for the tree's provider, if one was named.
    """

    files: Files = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    cloud: Cloud = field(default_factory=Cloud)
    exports: Callable[[str], tuple[Any, bool] | None] | None = None
    dialect: Callable[[], Dialect] | None = None

    @lazy
    def budget(self) -> Budget:
        """It is never renewed, so each request and each run needs surroundings of its own."""
        return Budget(self.limits)


@dataclass(frozen=True)
class Bindings:
    """What a stack was given. With its template, this is all that must be stored to evaluate it again.

    `facade` describes the resource that a nested stack stands behind. `pins` keeps the answers that could differ
    next time, such as an imported value, so that all readers of the stack agree.
    """

    parameters: dict[str, Any] = field(default_factory=dict)
    hidden: frozenset[str] = frozenset()
    facade: dict[str, Any] | None = None
    facade_hidden: bool = False
    pins: dict[str, Any] = field(default_factory=dict)


class Scope:
    def __init__(self, template: Template, bindings: Bindings, identity: Identity, surroundings: Surroundings) -> None:
        self.template = template
        self.bindings = bindings
        self.identity = identity
        self.surroundings = surroundings
        self.budget = surroundings.budget
        if identity.id is not UNKNOWN:
            self.budget.add_running_stack()
        self.pseudo_parameters = template.pseudo_parameters(identity, surroundings.cloud)
        self.parameters = bindings.parameters | self.pseudo_parameters
        self._verdicts: dict[str, bool | None] = {}
        self._deciding: list[str] = []

    @lazy
    def definitions(self) -> Definitions:
        with self.budget, self.budget.paused:  # parsing is bounded by the file's size, and done once for each text
            return self.template.definitions(self)

    @lazy
    def declared(self) -> dict[str, Parameter]:
        return self.template.parameters_with(self.surroundings.files, self.budget)

    def pinned(self, key: str, compute: Callable[[], Any]) -> Any:
        if key not in self.bindings.pins:
            self.bindings.pins[key] = compute()
        return self.bindings.pins[key]

    def has_resource(self, name: str) -> bool | None:
        """Whether the stack holds this resource; None if that is unknown."""
        if (resource := self.definitions.resources.get(name)) is None:
            return None if self.definitions.incomplete or name in self.definitions.unusable else False
        if resource.condition is None:
            return True
        return self.decide(resource.condition, resource.where.at(self.template.resource_keys.condition))

    def decide(self, condition: Node | None, where: Where) -> bool | None:
        """The verdict on a condition or on the name of one; None if it depends on something unknown."""
        if condition is None:
            return True
        value, secrecy = resolve(condition, self)
        if isinstance(value, str) and not secrecy and not is_simulated(value):
            return self.decide_named(value, where)
        return True if value is None else self._verdict(value, "a condition", where)

    def decide_named(self, name: str, where: Where) -> bool | None:
        if name in self._verdicts:
            return self._verdicts[name]
        conditions = self.definitions.conditions
        if name not in conditions:
            if self.definitions.incomplete:
                return None
            raise TemplateError(unknown_name(f'there is no condition named "{name}"', name, conditions, where))
        if name in self._deciding:
            cycle = self._deciding[self._deciding.index(name) :]
            first = min(cycle)  # the same problem, whichever end it is met from
            message = f"these conditions depend on one another: {', '.join(sorted(cycle))}"
            raise TemplateError(Problem(message, conditions[first][1], on_key=True))
        if len(self._deciding) >= _LONGEST_CONDITION_CHAIN:
            raise TemplateError(Problem(f"conditions name one another more than {len(self._deciding)} deep", where))
        node, defined_at = conditions[name]
        self._deciding.append(name)
        try:
            if isinstance(node, Literal) and isinstance(node.value, str):
                verdict = self.decide_named(node.value, defined_at)
            else:
                verdict = self._verdict(resolve(node, self)[0], f'the condition "{name}"', defined_at)
        finally:
            self._deciding.pop()
        self._verdicts[name] = verdict
        return verdict

    @staticmethod
    def _verdict(value: Any, what: str, where: Where) -> bool | None:
        if value is UNKNOWN:
            return None
        if not isinstance(value, bool):
            if is_simulated(value):
                only_warned(Problem(f"{what} rests on a placeholder, so it is taken as false", where))
                return False
            raise TemplateError(Problem(f"{what} must be true or false, not {type_name(value)}", where))
        return value
