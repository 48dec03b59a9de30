"""The definitions of properties, attributes and inputs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heat_like.template.limits.budget import current_budget
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, Report
from heat_like.template.tosca.snippets import Written, as_map, entries
from heat_like.template.tosca.typesystem.constraints import Clause, read_clauses

if TYPE_CHECKING:
    from heat_like.template.tosca.typesystem.library import Library
    from heat_like.template.tosca.typesystem.types import Type

FIELD_KEYS = (
    "type",
    "description",
    "required",
    "default",
    "value",
    "status",
    "constraints",
    "key_schema",
    "entry_schema",
    "external_schema",
    "external-schema",
    "metadata",
)


class Field:
    """Without a `type`, it takes any value. `entry` and `key` describe the items of a list or a map."""

    __slots__ = ("clauses", "default", "entry", "is_hidden", "is_required", "key", "type", "where")

    def __init__(self, where: Where, parent: Field | None = None) -> None:
        self.where = where
        self.type: Type | None = parent.type if parent else None
        self.is_required: bool = parent.is_required if parent else True
        self.is_hidden: bool = parent.is_hidden if parent else False
        self.default: Written | None = parent.default if parent else None
        self.clauses: list[Clause] = parent.clauses if parent else []
        self.entry: Field | None = parent.entry if parent else None
        self.key: Field | None = parent.key if parent else None

    @property
    def primitive(self) -> str:
        """The primitive type that its own derives from; nothing for a type with properties."""
        return self.type.primitive if self.type else ""

    def inside(self, step: str | int) -> Field | None:
        """The definition of one part of its values."""
        if self.type is None:
            return None
        return self.type.properties.get(str(step)) or self.entry or self.type.schema.entry


def is_definition(snippet: object) -> bool:
    """Where a plain value may stand too, a definition is told by its keys."""
    return isinstance(snippet, dict) and bool(snippet) and snippet.keys() <= {*FIELD_KEYS}


def read_fields(holder: Written, key: str, inherited: dict[str, Field], library: Library) -> dict[str, Field]:
    if not (own := entries(holder, key, library.report)):
        return inherited
    current_budget().tick()
    fields = dict(inherited)
    for name, written in own.items():
        if name in inherited and not is_definition(written.value):  # a new value for what is inherited
            fields[name] = Field(written.where, inherited[name])
            fields[name].default = written
        else:
            fields[name] = read_field(written, f'the definition of "{name}"', inherited.get(name), library)
    return fields


def read_field(
    written: Written, what: str, parent: Field | None, library: Library, report: Report | None = None
) -> Field:
    report = report or library.report
    written, field = as_map(written, what, FIELD_KEYS, report), Field(written.where, parent)
    if named := written.given("type"):
        field.type = library.find("data", named, report)
        field.is_hidden |= field.type is not None and field.type.is_a("tosca.datatypes.Credential")
    if required := written.given("required"):
        field.is_required = str(required.value).lower() in ("true", "yes")
        if str(required.value).lower() not in ("true", "yes", "false", "no"):
            report.error(Problem("required must be true or false", required.where))
    field.is_hidden |= str(written.get("metadata").get("hidden").value).lower() == "true"
    if default := written.given("value") or written.given("default"):
        field.default = default
    elif "default" in written.value:  # as in xOpera, a default of null will do for a value
        field.default, field.is_required = None, False
    read_schema(written, field, field.primitive, library, report)
    return field


def read_schema(written: Written, field: Field, primitive: str, library: Library, report: Report) -> None:
    """The keys that a data type shares with a definition."""
    if clauses := read_clauses(written.given("constraints"), primitive, report):
        field.clauses = [*field.clauses, *clauses]
    for key in ("entry", "key"):
        if schema := written.given(f"{key}_schema"):
            if isinstance(schema.value, str):
                part = Field(schema.where)
                part.type = library.find("data", schema, report)
            else:
                part = read_field(schema, f"{key}_schema", getattr(field, key), library, report)
            field.is_hidden |= part.is_hidden or (
                part.type is not None and part.type.is_a("tosca.datatypes.Credential")
            )
            setattr(field, key, part)
