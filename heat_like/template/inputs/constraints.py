"""The constraints that a parameter can declare. Each `check` raises BadValue for a value that breaks it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from heat_like import entry_points
from heat_like.template.evaluator.function import BadValue
from heat_like.template.limits.patterns import BadPattern, Pattern
from heat_like.template.loading.source import Where


@dataclass(kw_only=True)
class Constraint:
    kinds: ClassVar[tuple[str, ...]]  # the kinds of parameter that it applies to
    description: str = ""

    def check(self, value: Any) -> None:
        raise NotImplementedError

    def summary(self) -> dict[str, Any]:
        """Its fields in the answer to a validation request."""
        raise NotImplementedError


@dataclass
class Range(Constraint):
    kinds: ClassVar[tuple[str, ...]] = ("number",)
    noun: ClassVar[str] = "Value"
    minimum: float | None
    maximum: float | None

    def __post_init__(self) -> None:
        if self.minimum is None and self.maximum is None:
            raise BadValue("it needs a minimum, a maximum or both")

    def check(self, value: Any) -> None:
        if self.minimum is not None and value < self.minimum:
            raise BadValue(f"the {self.noun.lower()} {{}} is below the minimum of {self.minimum}", value)
        if self.maximum is not None and value > self.maximum:
            raise BadValue(f"the {self.noun.lower()} {{}} is above the maximum of {self.maximum}", value)

    def summary(self) -> dict[str, Any]:
        bounds = {f"Min{self.noun}": self.minimum, f"Max{self.noun}": self.maximum}
        return {name: bound for name, bound in bounds.items() if bound is not None}


class Length(Range):
    kinds = ("string", "comma_delimited_list", "json")
    noun = "Length"

    def check(self, value: Any) -> None:
        if not isinstance(value, str | list | dict):
            raise BadValue("the value {} has no length", value)
        super().check(len(value))


@dataclass
class Modulo(Constraint):
    kinds = ("number",)
    step: float
    offset: float

    def __post_init__(self) -> None:
        if self.step % 1 or self.offset % 1 or not self.step:
            raise BadValue("step and offset must be whole numbers, and step cannot be 0")
        if abs(self.offset) >= abs(self.step) or self.step * self.offset < 0:
            raise BadValue("offset must have the sign of step, and be smaller")

    def check(self, value: Any) -> None:
        if value % self.step != self.offset:
            raise BadValue(f"{{}} is not a multiple of {self.step} plus {self.offset}", value)

    def summary(self) -> dict[str, Any]:
        return {"Step": self.step, "Offset": self.offset}


@dataclass
class AllowedValues(Constraint):
    kinds = ("string", "number", "boolean", "comma_delimited_list")
    allowed: list[Any]

    def check(self, value: Any) -> None:
        allowed = set(self.allowed) if isinstance(value, list) else self.allowed
        for item in value if isinstance(value, list) else [value]:
            if item not in allowed:
                near = [choice for choice in self.allowed if isinstance(choice, str)]
                raise BadValue("{} is not one of {}", item, self.allowed, near=near)

    def summary(self) -> dict[str, Any]:
        return {"AllowedValues": self.allowed}


@dataclass
class AllowedPattern(Constraint):
    kinds: ClassVar[tuple[str, ...]] = ("string",)
    pattern: str
    where: Where

    def compile(self) -> Pattern:
        """Not done when the template is read, where no request would pay for it."""
        try:
            return Pattern(self.pattern)
        except BadPattern as error:
            raise BadValue("the pattern is not a regular expression: {}", error) from None

    def check(self, value: Any) -> None:
        pattern = self.compile()
        for item in value if isinstance(value, list) else [value]:
            if not pattern.matches_whole(item):
                raise BadValue("{} does not match the pattern {}", item, self.pattern)

    def summary(self) -> dict[str, Any]:
        return {"AllowedPattern": self.pattern}


@dataclass
class Custom(Constraint):
    """A plug-in: a callable that raises ValueError for a value that it refuses."""

    kinds = ("string", "number", "boolean", "comma_delimited_list", "json")
    name: str
    where: Where

    @property
    def is_installed(self) -> bool:
        return self.name in entry_points.CONSTRAINTS.names

    def check(self, value: Any) -> None:
        if self.is_installed:
            check_offline(self.name, value)

    def summary(self) -> dict[str, Any]:
        return {"CustomConstraint": self.name}


class CloudConstraint:
    """A custom constraint that asks a cloud. It is checked for a request that has a login there, and never offline."""

    connector: str

    def __call__(self, login: dict[str, Any], value: Any) -> object:
        """Raise BadValue if the cloud has no such thing."""
        raise NotImplementedError


def cloud_constraint(name: str) -> CloudConstraint | None:
    with suppress(entry_points.PluginError):  # `check_offline` reports it
        if name in entry_points.CONSTRAINTS.names and isinstance(
            found := entry_points.CONSTRAINTS.load(name), CloudConstraint
        ):
            return found
    return None


def check_offline(name: str, value: Any) -> None:
    try:
        if not isinstance(constraint := entry_points.CONSTRAINTS.load(name), CloudConstraint):
            constraint(value)
    except entry_points.PluginError as error:
        raise BadValue(error.message) from None
    except Exception as error:  # a plug-in may raise anything at a value of a type that it did not expect
        raise BadValue(f"{{}} is not a valid {name}: {{}}", value, error) from None
