"""Collects the values of a tree that name something in a cloud, and asks for them before anything is created."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from heat_like.plan.tree.desired import Desired, property_problem
from heat_like.plan.tree.stacks import StackPlan
from heat_like.resources.schema import Fault, constrained
from heat_like.template.blueprint import ResourceBlueprint
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown
from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.cloud import AMAZON, Cloud
from heat_like.template.inputs.constraints import Custom, cloud_constraint
from heat_like.template.loading.source import Path
from heat_like.template.problems import Problem, Report


class Lookups:
    """Each value is asked for once, and reported where it is first used: at its parameter, if it has one."""

    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._wanted: dict[tuple[str, str], Callable[[BadValue], Problem]] = {}

    def add_parameters(self, plan: StackPlan) -> None:
        if self._cloud.is_offline:
            return
        bindings = plan.scope.bindings
        for name, parameter in plan.scope.declared.items():
            names = [one.name for one in parameter.constraints if isinstance(one, Custom)]
            if parameter.aws_constraint and self._cloud.provider == AMAZON:
                names.append(parameter.aws_constraint)
            for constraint in names:
                given, value = plan.given.get(name), bindings.parameters.get(name)
                where = (given and given.where) or parameter.where
                for item in value if isinstance(value, list) else [value]:
                    self._add(constraint, item, partial(parameter.problem, where=where, hidden=name in bindings.hidden))

    def add_properties(self, plan: StackPlan, resource: ResourceBlueprint, desired: Desired) -> None:
        if self._cloud.is_offline or desired.properties is UNKNOWN:
            return
        if not resource.is_certain or resource.external_id is not None:
            return

        def problem(path: Path, error: BadValue) -> Problem:
            return property_problem(Fault(path, error), resource, plan.keys.properties, desired.secrecy)

        for name, field in desired.binding.type.properties.items():
            for path, constraint, value in constrained(field, desired.properties.get(name), (name,)):
                self._add(constraint, value, partial(problem, path))

    def ask(self, report: Report) -> None:
        for (constraint, value), problem in self._wanted.items():
            try:
                self._cloud.check(constraint, json.loads(value))
            except BadValue as error:
                report.error(problem(error))

    def _add(self, constraint: str, value: Any, problem: Callable[[BadValue], Problem]) -> None:
        if value not in (None, "") and not holds_unknown(value) and cloud_constraint(constraint):
            self._wanted.setdefault((constraint, json.dumps(value)), problem)
