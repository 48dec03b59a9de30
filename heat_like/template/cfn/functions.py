"""The CloudFormation functions that Heat has, with Heat's answers but on the provider amazon."""

import base64
import itertools
import json
import re
from typing import Any

from heat_like.template.evaluator import conditions
from heat_like.template.evaluator.evaluation import UNKNOWN, Evaluation
from heat_like.template.evaluator.function import BadValue, Function
from heat_like.template.evaluator.nodes import OMITTED, Literal, Node, items_of
from heat_like.template.evaluator.references import GetAttribute, GetResource
from heat_like.template.evaluator.text import Join, as_index, scalar_replacements, split, substitute
from heat_like.template.inputs.cloud import AMAZON
from heat_like.template.inputs.facade import ResourceFacade
from heat_like.template.loading.json_text import json_value
from heat_like.template.problems import type_name
from heat_like.template.scope import Scope

NO_VALUE = "AWS::NoValue"
_ZONES_PIN = "zones:"
_MEMBER = re.compile(r"\.member\.([0-9]{1,9})\.(.*)", re.DOTALL)


class ParameterRef(Function):
    """The value of a parameter."""

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        scope = evaluation.scope
        if not isinstance(arguments, str):
            raise BadValue(f"it takes a name, not {type_name(arguments)}")
        if arguments not in scope.parameters:
            return self.not_a_parameter(arguments, evaluation)
        return evaluation.read(scope.parameters[arguments], arguments in scope.bindings.hidden)

    def not_a_parameter(self, name: str, evaluation: Evaluation) -> Any:
        raise BadValue("there is no parameter named {}", name, near=evaluation.scope.parameters)


class Ref(ParameterRef):
    """The value of a parameter, or the id of a resource."""

    def fold(self, scope: Scope) -> Node:
        name = self.arguments.fold(scope)
        if isinstance(name, Literal) and isinstance(name.value, str):
            if name.value == NO_VALUE and NO_VALUE in scope.parameters:
                return OMITTED
            if name.value in scope.definitions.resources:
                return GetResource(self.name, name, self.where)
        return super().fold(scope)

    def not_a_parameter(self, name: str, evaluation: Evaluation) -> Any:
        scope = evaluation.scope
        if name not in scope.definitions.resources and scope.has_resource(name) is None:
            return evaluation.unknown()
        known = itertools.chain(scope.parameters, scope.definitions.resources)
        raise BadValue("there is no parameter or resource named {}", name, near=known)


class GetAtt(GetAttribute):
    """`[resource, attribute]`: an attribute of a resource."""

    most = 2


class FindInMap(Function):
    """`[mapping, top key, second key]`: a value from the Mappings section."""

    def apply(self, mapping: Any, top_key: Any, second_key: Any) -> list[Any]:
        return [mapping, top_key, second_key]

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        return self.look_up(super().call(arguments, evaluation), evaluation.scope)

    def look_up(self, keys: list[Any], scope: Scope) -> Any:
        value = scope.template.data.get("Mappings") or {}
        for key, noun in zip(keys, ("mapping", "top-level key", "second-level key"), strict=False):
            text = key if isinstance(key, str) else json.dumps(key)
            if not isinstance(value, dict) or text not in value:
                raise BadValue(f"there is no {noun} {{}}", text, near=value if isinstance(value, dict) else ())
            value = value[text]
        return value


class GetAZs(Function):
    """The availability zones of the region."""

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        scope, region = evaluation.scope, arguments if isinstance(arguments, str) else ""
        if (key := _ZONES_PIN + region) not in scope.bindings.pins:
            with scope.budget.paused:
                if (zones := scope.surroundings.cloud.availability_zones(region)) is UNKNOWN:
                    return evaluation.unknown()
            scope.bindings.pins[key] = zones
        return scope.bindings.pins[key]


class Select(Function):
    """`[index, list]` or `[key, map]`: one item. One that is not there gives empty text, or on amazon fails."""

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        item = super().call(arguments, evaluation)
        if evaluation.scope.surroundings.cloud.provider == AMAZON:
            index, collection = arguments
            size = len(collection or ())
            if not (size and isinstance(collection, str | dict)) and not 0 <= as_index(index) < size:
                raise BadValue(f"there is no item {{}}: the list has {size}", index)
        return item

    def apply(self, index: Any, collection: Any) -> Any:
        if collection is None or collection == "":
            return ""
        if isinstance(collection, str):
            try:
                collection = json_value(collection)
            except ValueError:
                raise BadValue("it selects from a list, a map, or the JSON of one") from None
        if isinstance(collection, dict):
            if not isinstance(index, str):
                raise BadValue(f"a map's key must be text, not {type_name(index)}")
            return collection.get(index, "")
        if not isinstance(collection, list):
            raise BadValue(f"it selects from a list or a map, not from {type_name(collection)}")
        place = as_index(index)
        return collection[place] if -len(collection) <= place < len(collection) else ""


class Split(Function):
    """`[delimiter, text]`: the pieces of the text."""

    def apply(self, delimiter: str, text: str) -> list[str]:
        return split(text, delimiter)


class Replace(Function):
    """`[replacements, text]`: the text with each key of the map replaced by its value."""

    typed_early = ("replacements",)

    def apply(self, replacements: dict[str, Any], text: str) -> str:
        return substitute(text, scalar_replacements(replacements))[0]


class Base64(Function):
    """The text in Base64 on amazon. Else the text itself, as in Heat, whose resource types encode it."""

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        text = super().call(arguments, evaluation)
        is_encoded = evaluation.scope.surroundings.cloud.provider == AMAZON
        return base64.b64encode(text.encode()).decode() if is_encoded else text

    def apply(self, its_argument: str, /) -> str:
        return its_argument


class MemberListToMap(Function):
    """`[key field, value field, list]`: a map from items such as `.member.0.Name=colour`."""

    typed_early = ("key_field", "value_field")

    def apply(self, key_field: str, value_field: str, members: list[Any]) -> dict[str, str]:
        rows: dict[int, dict[str, str]] = {}
        for member in members:
            if not isinstance(member, str) or "=" not in member:
                raise BadValue("the item {} is not of the form name=value", member)
            name, _, value = member.partition("=")
            if match := _MEMBER.fullmatch(name):
                rows.setdefault(int(match[1]), {})[match[2]] = value
        complete = (row for _, row in sorted(rows.items()) if key_field in row and value_field in row)
        return {row[key_field]: row[value_field] for row in complete}


class Facade(ResourceFacade):
    """The Metadata, DeletionPolicy or UpdatePolicy of the resource that this template implements."""

    fields = {"Metadata": "metadata", "DeletionPolicy": "deletion_policy", "UpdatePolicy": "update_policy"}


class Not(conditions.Not):
    """`[condition]`: the opposite of a condition."""

    def check(self) -> None:
        if len(items_of(self.arguments) or ()) != 1:
            raise BadValue("it takes a list of one condition")

    def operand(self) -> Node:
        return (items_of(self.arguments) or [self.arguments])[0]


SHARED_WITH_HOT: dict[str, type[Function]] = {
    "Ref": Ref,
    "Fn::Base64": Base64,
    "Fn::GetAZs": GetAZs,
    "Fn::Join": Join,
    "Fn::MemberListToMap": MemberListToMap,
    "Fn::Replace": Replace,
    "Fn::ResourceFacade": Facade,
    "Fn::Select": Select,
    "Fn::Split": Split,
}
