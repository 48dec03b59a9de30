"""Reads HOT's declarations of parameters and of their groups."""

from typing import Any

from heat_like.errors import suggest
from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.constraints import (
    AllowedPattern,
    AllowedValues,
    Constraint,
    Custom,
    Length,
    Modulo,
    Range,
)
from heat_like.template.inputs.parameters import CONVERTERS, Parameter, to_boolean, to_number
from heat_like.template.loading.source import Where
from heat_like.template.problems import BAD_SCHEMA, Problem, Report, type_name, unknown_name


def read_parameter(
    name: str,
    snippet: dict[str, Any],
    where: Where,
    keys: tuple[str, ...],
    constraints: tuple[str, ...],
    report: Report,
) -> Parameter | None:
    what = f'parameter "{name}"'
    report.expect_keys(snippet, keys, where, what, BAD_SCHEMA)
    kind = snippet.get("type")
    if not isinstance(kind, str) or kind not in CONVERTERS:
        fault = "needs a type" if kind is None else f'has the unknown type "{kind}"'
        hint = suggest(kind, CONVERTERS) or f"The types are: {', '.join(CONVERTERS)}."
        report.error(Problem(f"{what} {fault}", where.at("type"), BAD_SCHEMA, hint))
        return None

    def typed(key: str, kind: type, default: Any) -> Any:
        if (value := snippet.get(key)) is None:
            return default
        try:
            if kind is bool:
                return to_boolean(value)
            if not isinstance(value, kind):
                raise BadValue(f"it must be {type_name(default)}, not {type_name(value)}")
        except BadValue as error:
            report.error(Problem(f"{what}: {key}: {error.describe(False)}", where.at(key), BAD_SCHEMA))
            return default
        return value

    parameter = Parameter(
        name,
        kind,
        where,
        CONVERTERS[kind],
        default=snippet.get("default"),
        hidden=typed("hidden", bool, False),
        immutable=typed("immutable", bool, False),
        label=str(snippet.get("label") or ""),
        description=str(snippet.get("description") or ""),
        tags=typed("tags", list, []),
    )
    for index, entry in enumerate(typed("constraints", list, [])):
        _read_constraints(parameter, entry, where.at("constraints", index), constraints, report)
    return parameter


def _read_constraints(parameter: Parameter, entry: Any, where: Where, known: tuple[str, ...], report: Report) -> None:
    what = f'a constraint of parameter "{parameter.name}"'
    fields = report.expect_map(entry, where, what, BAD_SCHEMA)
    report.expect_keys(fields, (*known, "description"), where, what, BAD_SCHEMA)
    if (isinstance(entry, dict) or entry is None) and not fields.keys() - {"description"}:
        report.error(Problem(f"{what} is empty", where, BAD_SCHEMA))
    for key in filter(known.__contains__, fields):
        try:
            constraint = _constraint(parameter, key, fields[key], where.at(key))
            constraint.description = str(fields.get("description") or "").strip()
            parameter.constrain(constraint)
        except BadValue as error:
            message = f'parameter "{parameter.name}": {key}: {error.describe(False)}'
            report.error(Problem(message, where.at(key), BAD_SCHEMA))


def _constraint(parameter: Parameter, key: str, value: Any, where: Where) -> Constraint:
    if key in ("range", "length"):
        return (Range if key == "range" else Length)(*_numbers(value, "min", "max"))
    if key == "modulo":
        step, offset = _numbers(value, "step", "offset")
        if step is None or offset is None:
            raise BadValue("it needs step and offset")
        return Modulo(step, offset)
    if key == "allowed_values":
        return AllowedValues(parameter.convert_choices(value))
    if not isinstance(value, str):
        raise BadValue(f"it takes text, not {type_name(value)}")
    return AllowedPattern(value, where) if key == "allowed_pattern" else Custom(value, where)


def _numbers(value: Any, first: str, second: str) -> tuple[float | None, float | None]:
    if not isinstance(value, dict) or value.keys() - {first, second}:
        raise BadValue(f"it takes a map with {first} and {second}")
    one, other = (None if value.get(key) is None else to_number(value[key]) for key in (first, second))
    return one, other


def check_groups(groups: Any, declared: Any, where: Where, report: Report) -> None:
    if not groups:
        return
    if not isinstance(groups, list):
        report.error(Problem(f"parameter_groups must be a list, not {type_name(groups)}", where))
        return
    declared = declared if isinstance(declared, dict) else {}
    grouped: set[str] = set()
    for index, group in enumerate(groups):
        if not isinstance(group, dict) or not isinstance(group.get("parameters"), list):
            report.error(Problem("each of parameter_groups must be a map with a list of parameters", where.at(index)))
            continue
        for place, name in enumerate(map(str, group["parameters"])):
            at = where.at(index, "parameters", place)
            if name not in declared:
                report.error(unknown_name(f'there is no parameter named "{name}"', name, declared, at))
            elif name in grouped:
                report.error(Problem(f'parameter "{name}" is in more than one group', at))
            grouped.add(name)
