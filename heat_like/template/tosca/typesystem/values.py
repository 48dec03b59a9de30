"""Holds a value against its definition, and fills in the defaults of its data types."""

from collections.abc import Callable
from typing import Any

from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.nodes import ListNode, Literal, MapNode, Node
from heat_like.template.evaluator.simulating import is_excused, is_simulated
from heat_like.template.limits.budget import current_budget
from heat_like.template.loading.source import Path, Where
from heat_like.template.problems import type_name
from heat_like.template.tosca.snippets import Written
from heat_like.template.tosca.typesystem.constraints import check_clause
from heat_like.template.tosca.typesystem.fields import Field
from heat_like.template.tosca.typesystem.scalars import convert

_DEEPEST = 100


class Misfit(Exception):
    """What is wrong at a path inside a value. `is_of_type` is false if only a constraint is broken."""

    def __init__(self, error: BadValue, path: Path, is_of_type: bool = True) -> None:
        self.error, self.path, self.is_of_type = error, path, is_of_type


class Fitter:
    """Parts of a value may be nodes, which stand for what is not known yet. `doubts` are faults that can pass.

    `where` is the place of a value that was written out.
    """

    def __init__(self, default_of: Callable[[Written], Any], where: Where | None) -> None:
        self._default_of, self._where = default_of, where
        self.doubts: list[Misfit] = []

    def fit(self, value: Any, field: Field, path: Path = ()) -> Any:
        if value is None or isinstance(value, Node) or is_simulated(value):
            return value
        current_budget().tick()
        kind, primitive = field.type, field.primitive
        try:
            if len(path) > _DEEPEST:
                raise BadValue("the defaults of its data type contain one another")
            if primitive:
                value = self._primitive(value, field, primitive, path)
            elif kind and kind.properties:
                value = self._record(value, kind.name, kind.properties, path)
        except BadValue as error:
            if primitive not in ("", "list", "map") and is_excused(value, error):
                return value
            raise Misfit(error, path) from None
        for clause in (*(kind.schema.clauses if kind else ()), *field.clauses):
            try:
                if not holds_nodes(value):
                    check_clause(clause, value, primitive)
            except BadValue as error:
                if not is_excused(value, error):
                    raise Misfit(error, path, is_of_type=False) from None
        return value

    def _primitive(self, value: Any, field: Field, primitive: str, path: Path) -> Any:
        if primitive == "range" and holds_nodes(value):
            return value
        if primitive == "version" and type(value) is float and self._where:
            written = self._where.source.scalar_at(self._where.path + path)
            value = written if written and written != str(value) else value  # YAML reads 1.10 as 1.1
        value = convert(value, primitive)
        if primitive == "string" and not isinstance(value, str):
            self.doubts.append(Misfit(BadValue(f"{{}} is {type_name(value)}: quote it to make it text", value), path))
        assert field.type is not None
        entry, key = field.entry or field.type.schema.entry, field.key or field.type.schema.key
        if primitive == "map" and key:
            for name in value:
                self.fit(name, key, (*path, name))
        if entry and primitive == "map":
            return {name: self.fit(item, entry, (*path, name)) for name, item in value.items()}
        if entry and primitive == "list":
            return [self.fit(item, entry, (*path, index)) for index, item in enumerate(value)]
        return value

    def _record(self, value: Any, name: str, fields: dict[str, Field], path: Path) -> Any:
        if not isinstance(value, dict):
            raise BadValue(f"a value of type {name} must be a map, not {type_name(value)}")
        for key in value:
            if key not in fields:
                raise Misfit(BadValue("there is no property {} in the type {}", key, name, near=fields), (*path, key))
        record = dict(value)
        for key, field in fields.items():
            if record.get(key) is None and field.default:
                record[key] = self._default_of(field.default)
            if key in record:
                record[key] = self.fit(record[key], field, (*path, key))
            elif field.is_required:
                raise BadValue(f'it lacks "{key}", which the type {name} requires')
        return record


def holds_nodes(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(holds_nodes, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Node)


def opened(node: Node) -> Any:
    """The lists and maps of a tree as plain ones, with its calls left as nodes."""
    if isinstance(node, MapNode):
        return {key: opened(item) for key, item in node.items.items()}
    if isinstance(node, ListNode):
        return [opened(item) for item in node.items]
    return node.value if type(node) is Literal else node


def closed(value: Any, is_hidden: bool) -> Node:
    """The reverse of `opened`."""
    if isinstance(value, Node):
        return value
    if not holds_nodes(value):
        return Literal(value, is_hidden)
    if isinstance(value, dict):
        return MapNode({key: closed(item, is_hidden) for key, item in value.items()})
    return ListNode([closed(item, is_hidden) for item in value])
