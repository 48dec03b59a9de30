"""Properties as CloudFormation reads them."""

import json
from collections.abc import Mapping
from typing import Any

from heat_like.resources.schema import Attribute, Fault, List, Map, Property, String, Unsupported
from heat_like.template.evaluator.evaluation import holds_unknown
from heat_like.template.evaluator.function import BadValue
from heat_like.template.loading.source import Path
from heat_like.template.problems import type_name

# The key of the tag whose value is the token of the step that made an object.
MARK = "heat-like:token"


class Text(String):
    """Numbers and booleans count as text."""

    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        return super().convert(json.dumps(value) if isinstance(value, bool | float) else value, path, faults)


class Document(Map):
    """A policy: a map, or its JSON as text."""

    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        if isinstance(value, str):
            try:
                value = json.loads(value)
            except (ValueError, RecursionError):
                raise BadValue("it must be a map, or the JSON of one") from None
        if not isinstance(value, dict):
            raise BadValue(f"it must be a map, not {type_name(value)}")
        return value if holds_unknown(value) else super().convert(value, path, faults)


class _TagKey(Text):
    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        if value == MARK:
            raise BadValue("the tag {} is heat-like's own", value)
        return super().convert(value, path, faults)


def texts(description: str, **options: Any) -> List:
    return List(description, item=Text("One of them."), **options)


def records(description: str, fields: Mapping[str, Property], **options: Any) -> List:
    return List(description, item=Map("One of them.", fields=fields), **options)


def unsupported(*names: str) -> dict[str, Property]:
    return dict.fromkeys(names, Unsupported())


def described(**descriptions: str) -> dict[str, Attribute]:
    return {name: Attribute(description) for name, description in descriptions.items()}


def at_most_one(properties: Mapping[str, Any], *names: str) -> None:
    if len(set_names := [name for name in names if properties[name]]) > 1:
        raise BadValue(f"{set_names[0]} and {set_names[1]} cannot both be given")


def at_least_one(properties: Mapping[str, Any], *names: str) -> None:
    if not any(properties[name] for name in names):
        raise BadValue(f"it needs {', '.join(names[:-1])} or {names[-1]}")


def exactly_one(properties: Mapping[str, Any], *names: str) -> None:
    at_least_one(properties, *names)
    at_most_one(properties, *names)


TAG = {"Key": _TagKey("Its name.", required=True), "Value": Text("Its value.", default="")}
TAGS = {"Tags": records("Tags to put on it.", TAG, updatable=True)}
