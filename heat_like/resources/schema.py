"""The schemas of properties and attributes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.simulating import is_excused, is_simulated
from heat_like.template.inputs.constraints import check_offline
from heat_like.template.inputs.parameters import to_number
from heat_like.template.loading.source import Path
from heat_like.template.problems import UNSUPPORTED, type_name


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
    """A property that takes any value. Changing one that is not `updatable` replaces the resource.

    `constraint` names a custom constraint. `formerly` has deprecated names under which the value is taken too.
    """

    description: str
    required: bool = False
    default: Any = None
    updatable: bool = False
    choices: Sequence[Any] = ()
    constraint: str = ""
    formerly: Sequence[str] = ()

    def check(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        """The value in the form that the type receives; unknown, after a fault."""
        if value is UNKNOWN or value is None:
            return value
        try:
            value = self.convert(value, path, faults)
            if self.choices and value not in self.choices:
                raise BadValue("{} is not one of {}", value, list(self.choices), near=map(str, self.choices))
            if self.constraint and value != "":
                check_offline(self.constraint, value)
        except BadValue as error:
            # In a simulation, a placeholder may stand where only a real value would pass.
            if is_simulated(value) if type(self) in (List, Map) else is_excused(value, error):
                return value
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
class Unsupported(Property):
    """A property that the type's origin has, and that we do not carry out: it validates, and no stack takes it."""

    description: str = "Not supported."

    def check(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        if value is not None:
            faults.append(Fault(path, BadValue("it is not supported", kind=UNSUPPORTED), on_key=True))
        return None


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
        if name not in fields and not any(name in field.formerly for field in fields.values()):
            faults.append(
                Fault((*path, name), BadValue("there is no property named {}", name, near=fields), on_key=True)
            )
    checked = {}
    for name, field in fields.items():
        checked[name], written = field.default, name
        try:
            if field.formerly:
                written = _written_name(name, field, values)
            if values.get(written) is not None:
                checked[name] = field.check(values[written], (*path, written), faults)
            elif written in values:
                checked[name] = field.when_null()
            elif field.required:
                raise BadValue("it is required")
        except BadValue as error:
            faults.append(Fault((*path, written), error, on_key=True))
            checked[name] = UNKNOWN
    return checked


def _written_name(name: str, field: Property, values: dict[str, Any]) -> str:
    given = [key for key in (name, *field.formerly) if values.get(key) not in (None, "")]
    if len([key for key in given if values[key] is not UNKNOWN]) > 1:
        raise BadValue(f"it is also given as {given[-1]}, its former name")
    return given[0] if given else name


def constrained(field: Property, value: Any, path: Path) -> Iterator[tuple[Path, str, Any]]:
    """Each known value in a checked one that has a custom constraint, with its path and the constraint."""
    if value is None or value is UNKNOWN or value == "":
        return
    if field.constraint:
        yield path, field.constraint, value
    if isinstance(field, List) and field.item and isinstance(value, list):
        for index, item in enumerate(value):
            yield from constrained(field.item, item, (*path, index))
    elif isinstance(field, Map) and field.fields and isinstance(value, dict):
        for name, inner in field.fields.items():
            yield from constrained(inner, value.get(name), (*path, name))


def renamed(field: Property | None, value: Any) -> Any:
    """A value that has not been checked, with today's names for former ones."""
    if isinstance(field, List) and isinstance(value, list):
        return [renamed(field.item, item) for item in value]
    if not (isinstance(field, Map) and field.fields and isinstance(value, dict)):
        return value
    names = {former: name for name, inner in field.fields.items() for former in inner.formerly}
    given = {names.get(key, key): item for key, item in value.items() if item not in (None, "")}
    return {name: renamed(inner, given.get(name)) for name, inner in field.fields.items()}
