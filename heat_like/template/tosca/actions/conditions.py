"""The conditions of workflows and triggers: assertions on the attributes of a running instance."""

from collections.abc import Callable
from typing import Any

from heat_like.template.evaluator.simulating import is_simulated
from heat_like.template.problems import Problem, unknown_name
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, Condition, Expression
from heat_like.template.tosca.model.entities import Entity, field_of
from heat_like.template.tosca.snippets import Written
from heat_like.template.tosca.static import StaticPass
from heat_like.template.tosca.typesystem.constraints import Clause, read_clauses, satisfies

_JOINERS = {"and": "all", "assert": "all", "or": "any", "not": "not"}


def read_condition(written: Written, entity: Entity, place: tuple[str, str], static: StaticPass) -> Condition:
    """`place` is the instance, and the id of its relationship or nothing. All clauses of a list must hold."""
    static.budget.tick()
    value, where = written
    if isinstance(value, list):
        return [
            "all",
            [read_condition(Written(item, where.at(n)), entity, place, static) for n, item in enumerate(value)],
        ]
    if not isinstance(value, dict):
        static.report.error(Problem("a condition must be a list of assertions, or a map", where))
        return ["all", []]
    parts: list[Condition] = []
    for key in value:
        inner = written.get(key)
        if key in _JOINERS:
            parts.append([_JOINERS[key], read_condition(inner, entity, place, static)[1]])
        elif field := field_of(entity, ATTRIBUTES, key):
            clauses = read_clauses(inner, field.primitive, static.report, or_value=True)
            parts.append(["test", ["read", *place, ATTRIBUTES, key], field.primitive, [*map(list, clauses)]])
        else:  # a trigger's condition may be about a metric, which only whoever sends the event knows
            message = f'{entity} has no attribute "{key}", so this assertion is left out'
            static.report.warn(unknown_name(message, key, entity.type.fields[ATTRIBUTES], inner.where, on_key=True))
    return ["all", parts]


def holds(condition: Condition, evaluate: Callable[[Expression], Any]) -> bool:
    return _verdict(condition, evaluate) is not False


def _verdict(condition: Condition, evaluate: Callable[[Expression], Any]) -> bool | None:
    """None if nothing is asserted."""
    kind, *rest = condition
    if kind == "test":
        value = evaluate(rest[0])
        if is_simulated(value):
            return None
        return value is not None and satisfies(value, [Clause(*clause) for clause in rest[2]], rest[1])
    verdicts = [verdict for part in rest[0] if (verdict := _verdict(part, evaluate)) is not None]
    if not verdicts:
        return None
    return all(verdicts) if kind == "all" else any(verdicts) if kind == "any" else not any(verdicts)
