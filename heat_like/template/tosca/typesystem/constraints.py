"""Constraint clauses, for definitions, node filters and conditions alike."""

import operator
from typing import Any, NamedTuple

from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import Report, type_name
from heat_like.template.tosca.snippets import Written
from heat_like.template.tosca.typesystem.scalars import UNBOUNDED, comparable

_COMPARISONS = {
    "equal": (operator.eq, "is not"),
    "greater_than": (operator.gt, "is not greater than"),
    "greater_or_equal": (operator.ge, "is less than"),
    "less_than": (operator.lt, "is not less than"),
    "less_or_equal": (operator.le, "is greater than"),
}
_LENGTHS = {
    "length": (operator.eq, "exactly"),
    "min_length": (operator.ge, "at least"),
    "max_length": (operator.le, "at most"),
}
OPERATORS = (*_COMPARISONS, "in_range", "valid_values", *_LENGTHS, "pattern", "schema")


class Clause(NamedTuple):
    operator: str
    operand: Any


def read_clauses(written: Written | None, primitive: str, report: Report, *, or_value: bool = False) -> list[Clause]:
    """One clause or a list of them. With `or_value`, anything else is a value to be equal to."""
    if written is None:
        return []
    value, where = written
    listed = [Written(item, where.at(index)) for index, item in enumerate(value)] if type(value) is list else [written]
    if or_value and not all(isinstance(item, dict) and item and item.keys() <= {*OPERATORS} for item, _ in listed):
        return [Clause("equal", value)]
    clauses = []
    for item, where in listed:
        given = report.expect_map(item, where, "a constraint")
        report.expect_keys(given, OPERATORS, where, "a constraint")
        for name in OPERATORS:
            if name in given:
                try:
                    _check_operand(name, given[name], primitive)
                    clauses.append(Clause(name, given[name]))
                except BadValue as error:
                    report.error(error.problem(name, where.at(name), False))
    return clauses


def check_clause(clause: Clause, value: Any, primitive: str) -> None:
    """Raises BadValue. No value breaks a `schema` clause: the standard leaves its language open."""
    name, operand = clause
    try:
        if name in _COMPARISONS:
            holds, fault = _COMPARISONS[name]
            if not holds(comparable(value, primitive), comparable(operand, primitive)):
                raise BadValue(f"{{}} {fault} {{}}", value, operand)
        elif name == "in_range":
            if not _is_within(value, operand, primitive):
                raise BadValue("{} is outside the range {}", value, operand)
        elif name == "valid_values":
            if comparable(value, primitive) not in [comparable(choice, primitive) for choice in operand]:
                raise BadValue("{} is not one of {}", value, operand, near=map(str, operand))
        elif name in _LENGTHS:
            holds, wanted = _LENGTHS[name]
            if not holds(len(comparable(value, "string")), operand):
                raise BadValue(f"the length of {{}} must be {wanted} {operand}", value)
        elif name == "pattern" and not _compiled(operand).matches_whole(comparable(value, "string")):
            raise BadValue("{} does not match the pattern {}", value, operand)
    except TypeError:
        raise BadValue(f"{name} does not apply to {type_name(value)}") from None


def satisfies(value: Any, clauses: list[Clause], primitive: str) -> bool:
    try:
        for clause in clauses:
            check_clause(clause, value, primitive)
    except BadValue:
        return False
    return True


def _is_within(value: Any, bounds: list[Any], primitive: str) -> bool:
    each = "integer" if primitive == "range" else primitive
    low, high = comparable(value, primitive) if primitive == "range" else (comparable(value, primitive),) * 2
    return bool(comparable(bounds[0], each) <= low and (bounds[1] == UNBOUNDED or high <= comparable(bounds[1], each)))


def _check_operand(name: str, operand: Any, primitive: str) -> None:
    if name in _COMPARISONS:
        comparable(operand, primitive)
    elif name == "in_range":
        if not isinstance(operand, list) or len(operand) != 2:
            raise BadValue("it takes a list [lowest, highest]")
        for bound in operand[: 1 if operand[1] == UNBOUNDED else 2]:
            comparable(bound, "integer" if primitive == "range" else primitive)
    elif name == "valid_values":
        if not isinstance(operand, list):
            raise BadValue(f"it takes a list, not {type_name(operand)}")
        for choice in operand:
            comparable(choice, primitive)
    elif name in _LENGTHS and type(operand) is not int:
        raise BadValue(f"it takes a whole number, not {type_name(operand)}")
    elif name == "pattern":
        _compiled(operand)


def _compiled(pattern: Any) -> Any:
    from heat_like.template.limits.patterns import BadPattern, Pattern

    if not isinstance(pattern, str):
        raise BadValue(f"it takes text, not {type_name(pattern)}")
    try:
        return Pattern(pattern)
    except BadPattern as error:
        raise BadValue("the pattern is not a regular expression: {}", error) from None
