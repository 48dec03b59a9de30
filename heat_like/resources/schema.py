"""The schemas of properties and attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from heat_like.template.evaluation import UNKNOWN
from heat_like.template.function import BadValue
from heat_like.template.parameters import to_number
from heat_like.template.problems import type_name
from heat_like.template.source import Path


class Fault(NamedTuple):
    """What is wrong at a path below a resource's properties."""

    path: Path
    error: BadValue
    on_key: bool = False


@dataclass
class Attribute:
    """A `live` attribute is fetched anew for each request, and a `hidden` one is treated as a secret."""

    description: str
    live: bool = False
    hidden: bool = False


@dataclass
class Property:
    """A property that takes any value. Changing one that is not `updatable` replaces the resource."""

    description: str
    required: bool = False
    default: Any = None
    updatable: bool = False
    choices: Sequence[Any] = ()

    def check(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        """The value in the form that the type receives; unknown, after a fault."""
        if value is UNKNOWN or value is None:
            return value
        try:
            value = self.convert(value, path, faults)
            if self.choices and value not in self.choices:
                raise BadValue("{} is not one of {}", value, list(self.choices), near=map(str, self.choices))
        except BadValue as error:
            faults.append(Fault(path, error))
            return UNKNOWN
        return value

    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        return value

    def when_null(self) -> Any:
        """The value for an explicit null."""
        if self.required and type(self) is not Property:
            raise BadValue("it cannot be null")
        return self.default


@dataclass
class String(Property):
    shortest: int = 0

    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        if isinstance(value, dict | list):
            raise BadValue(f"it must be text, not {type_name(value)}")
        if isinstance(value, float):  # 1.10 has already become 1.1
            raise BadValue("it must be text, not the number {}: quote it", value)
        if len(text := str(value)) < self.shortest:
            raise BadValue(f"it needs at least {self.shortest} characters")
        return text


@dataclass
class Number(Property):
    minimum: float | None = None
    maximum: float | None = None

    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        number = to_number(value)
        if self.minimum is not None and number < self.minimum:
            raise BadValue(f"{{}} is below the minimum of {self.minimum}", number)
        if self.maximum is not None and number > self.maximum:
            raise BadValue(f"{{}} is above the maximum of {self.maximum}", number)
        return number


class Integer(Number):
    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        if (number := super().convert(value, path, faults)) % 1:
            raise BadValue("{} is not a whole number", number)
        return int(number)


class Boolean(Property):
    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        if (word := str(value).lower()) not in ("true", "false"):
            raise BadValue("{} is neither true nor false", value)
        return word == "true"


@dataclass
class List(Property):
    item: Property | None = None

    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        if not isinstance(value, list):
            raise BadValue(f"it must be a list, not {type_name(value)}")
        if self.item is None:
            return value
        if None in value:
            raise BadValue("its items cannot be null")
        return [self.item.check(item, (*path, index), faults) for index, item in enumerate(value)]


@dataclass
class Map(Property):
    fields: Mapping[str, Property] | None = None

    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        if not isinstance(value, dict):
            raise BadValue(f"it must be a map, not {type_name(value)}")
        return value if self.fields is None else check_fields(self.fields, value, path, faults)


def check_fields(
    fields: Mapping[str, Property], values: dict[str, Any], path: Path, faults: list[Fault]
) -> dict[str, Any]:
    """A value for every field, with defaults filled in."""
    for name in values:
        if name not in fields:
            faults.append(
                Fault((*path, name), BadValue("there is no property named {}", name, near=fields), on_key=True)
            )
    checked = {}
    for name, field in fields.items():
        checked[name] = field.default
        try:
            if values.get(name) is not None:
                checked[name] = field.check(values[name], (*path, name), faults)
            elif name in values:
                checked[name] = field.when_null()
            elif field.required:
                raise BadValue("it is required")
        except BadValue as error:
            faults.append(Fault((*path, name), error, on_key=True))
            checked[name] = UNKNOWN
    return checked
