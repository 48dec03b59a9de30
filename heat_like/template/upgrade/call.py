"""One call that is being put another way, and what is known of the values in it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from heat_like.template.evaluator.function import Function
from heat_like.template.inputs.parameters import Parameter
from heat_like.template.loading.source import Where
from heat_like.template.upgrade.context import NoEquivalent, Upgrade
from heat_like.template.upgrade.supplied import SUPPLIED
from heat_like.template.upgrade.traced import traced

# What AWS::NoValue becomes: the list or map that holds it loses that item.
NOTHING: Any = object()
# Expressions of yaql.
AS_TEXT, LENGTH = "str($.data)", "$.data.len()"
JOINED, PIECES = "$.data.items.join($.data.delimiter)", "$.data.text.split($.data.delimiter)"
_YAQL_TYPES: dict[str, type] = {AS_TEXT: str, LENGTH: int, JOINED: str, PIECES: list}

_TEXT_ATTRIBUTE = re.compile(r"(address|arn|cidrblock|id|ip|name|uri|url|zone)$", re.IGNORECASE)
_TYPES: dict[str, set[type]] = {"string": {str}, "number": {int}, "boolean": {bool}, "comma_delimited_list": {list}}
_TEXT_FUNCTIONS = ("get_resource", "get_file", "list_join", "str_replace")


def is_text_attribute(name: str) -> bool:
    """Attributes declare no type, so only a name such as PublicIp can tell."""
    return _TEXT_ATTRIBUTE.search(name) is not None


@dataclass
class Names:
    """What the old template declares. `mappings` is by the name of the parameter that each becomes."""

    parameters: Mapping[str, Parameter]
    resources: Mapping[str, Any]
    mappings: Mapping[str, Any]
    mapping_names: Mapping[str, str]


@dataclass
class Call:
    """`written` are its arguments in the old template, and `arguments` the same in the new version's functions."""

    name: str
    function: type[Function]
    written: Any
    arguments: Any
    where: Where
    available: Collection[str]
    upgrade: Upgrade
    names: Names

    def becomes(self, name: str, arguments: Any) -> dict[str, Any]:
        """The call that takes this one's place in the text."""
        return {traced(name, self.where.path): self.using(name, arguments)[name]}

    def using(self, name: str, arguments: Any) -> dict[str, Any]:
        """A call to put inside it. Raises NoEquivalent if the new version lacks the function here."""
        if name not in self.available:
            if name in self.upgrade.target.functions:
                raise NoEquivalent(f"{self.name}, as it is used in this condition,")
            raise NoEquivalent(self.name, would_do=name)
        return {name: arguments}

    def needs_yaql(self, name: str) -> bool:
        """Whether yaql has to stand in for this function, as in a condition."""
        return name not in self.available and "yaql" in self.available

    def items(self, count: int) -> list[Any]:
        if not isinstance(self.written, list) or len(self.arguments) != count:
            raise NoEquivalent(f"this form of {self.name}")
        return list(self.arguments)

    def types_of(self, value: Any) -> set[type]:
        """The types that a value of the new template can have, with int for all numbers. Empty if none is known."""
        if not (isinstance(value, dict) and len(value) == 1):
            return {_type_of(value)}
        ((name, arguments),) = value.items()
        path = arguments if isinstance(arguments, list) and arguments else [arguments]
        if name == "get_param":
            return self._parameter_types(*path)
        if name == "get_attr":
            return {str} if is_text_attribute(str(path[-1])) else {str, int}
        if name == "if":
            return {kind for branch in path[1:] for kind in self.types_of(branch)}
        if name == "yaql" and isinstance(arguments, dict):
            return self._yaql_types(arguments.get("expression"), arguments.get("data"))
        return {str} if name in _TEXT_FUNCTIONS else {list} if name == "str_split" else set()

    def _yaql_types(self, expression: Any, data: Any) -> set[type]:
        """Every other expression that an upgrade writes selects an item."""
        if isinstance(expression, str) and expression in _YAQL_TYPES:
            return {_YAQL_TYPES[expression]}
        if isinstance(data, list):
            return {kind for item in data for kind in self.types_of(item)}
        return {str} if self.types_of(data) == {list} else {str, int}

    def _parameter_types(self, name: Any, *path: Any) -> set[type]:
        if not isinstance(name, str):
            return set()
        if name not in self.names.mappings:
            kind = self.names.parameters[name].kind if name in self.names.parameters else SUPPLIED.get(name, "string")
            return {str} if path and kind == "comma_delimited_list" else _TYPES.get(kind, set())
        values = [self.names.mappings[name]]
        for key in path:
            maps = [value for value in values if isinstance(value, dict)]
            values = [item for one in maps for item in (_under(one, key) if isinstance(key, str) else one.values())]
        return set(map(_type_of, values))


def _under(values: dict[str, Any], key: str) -> list[Any]:
    return [values[key]] if key in values else []


def _type_of(value: Any) -> type:
    kinds = (kind for kind in (bool, str, list, dict) if isinstance(value, kind))
    return next(kinds, type(None) if value is None else int)
