"""A template's parameters, and the values that they take from a request, an environment or their defaults."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from heat_like import entry_points
from heat_like.secrecy import MASK
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.simulating import is_excused, only_warned
from heat_like.template.evaluator.text import split
from heat_like.template.inputs.cloud import AMAZON, Cloud
from heat_like.template.inputs.constraints import AllowedPattern, Constraint, Custom
from heat_like.template.limits.budget import current_budget
from heat_like.template.loading.json_text import finite_number, json_value
from heat_like.template.loading.source import Where
from heat_like.template.problems import BAD_SCHEMA, LimitExceeded, Problem, Report, type_name, unknown_name

if TYPE_CHECKING:
    from heat_like.template.scope import Surroundings

_TRUTHS = dict.fromkeys(("1", "t", "true", "y", "yes", "on"), True) | dict.fromkeys(
    ("0", "f", "false", "n", "no", "off"), False
)


def to_number(value: Any) -> int | float:
    if isinstance(value, str):
        try:
            return int(value)
        except ValueError:
            try:
                return finite_number(value)
            except ValueError:
                pass
    elif isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise BadValue("{} is not a number", value)


def to_boolean(value: Any) -> bool:
    if (truth := _TRUTHS.get(str(value).strip().lower())) is None:
        raise BadValue("{} is not a boolean, such as true or false", value)
    return truth


def to_list(value: Any) -> list[str]:
    if isinstance(value, str):
        return split(value, ",") if value else []
    if not isinstance(value, list):
        raise BadValue(f"it takes a list, or text with commas, not {type_name(value)}")
    return [str(item) for item in value]


def to_json(value: Any) -> Any:
    if not isinstance(value, str) or not value:
        return value
    try:
        return json_value(value)
    except UnicodeEncodeError:
        raise BadValue("the value holds half of a surrogate pair") from None
    except ValueError as error:
        raise BadValue("the value is not valid JSON: {}", error) from None


CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "string": str,
    "number": to_number,
    "boolean": to_boolean,
    "comma_delimited_list": to_list,
    "json": to_json,
}


@dataclass
class Parameter:
    """`kind` is a key of CONVERTERS. With `convert_stored`, what is given only names the value, in AWS Systems Manager.

    One that `is_text` takes `1.10` or `no` from a file as it is written. One that is not required can stay null.
    """

    name: str
    kind: str
    where: Where
    convert: Callable[[Any], Any]
    default: Any = None
    default_key: str = "default"
    hidden: bool = False
    immutable: bool = False
    label: str = ""
    description: str = ""
    tags: list[Any] = field(default_factory=list)
    constraints: list[Constraint] = field(default_factory=list)
    convert_stored: Callable[[Any], Any] | None = None
    aws_constraint: str = ""
    is_required: bool = True
    is_text: bool = False

    @classmethod
    def unusable(cls, name: str, where: Where) -> "Parameter":
        """Stands for a faulty declaration, so that its uses add no errors of their own."""
        return cls(name, "any", where, lambda value: UNKNOWN, default=UNKNOWN, hidden=True)

    def constrain(self, constraint: Constraint) -> None:
        if self.kind not in constraint.kinds:
            raise BadValue(f"it does not apply to a parameter of type {self.kind}")
        self.constraints.append(constraint)

    def convert_choices(self, choices: Any) -> list[Any]:
        """Allowed values in the form that given values will have."""
        if not isinstance(choices, list):
            raise BadValue(f"it takes a list, not {type_name(choices)}")
        if self.kind == "comma_delimited_list":
            return [str(choice) for choice in choices]
        return [self.convert(choice) for choice in choices]

    def problem(self, error: BadValue, where: Where | None, hidden: bool = False) -> Problem:
        hidden = hidden or self.hidden
        return replace(error.problem(f'parameter "{self.name}"', where, hidden), secret=hidden)


def display(kind: str, value: Any, hidden: bool) -> str:
    """A value as a stack shows it."""
    if hidden:
        return MASK
    if kind == "json" or (kind == "any" and not isinstance(value, str)):
        return json.dumps(value)
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


class Given(NamedTuple):
    """A value for a parameter, and where it was written."""

    value: Any
    where: Where | None = None
    hidden: bool = False

    def as_text(self) -> "Given":
        """A number or a boolean as its file spells it."""
        if self.where is None or not isinstance(self.value, int | float):
            return self
        return self._replace(value=self.where.source.scalar_at(self.where.path) or self.value)


def bind(
    parameters: Mapping[str, Parameter],
    given: Mapping[str, Given],
    defaults: Mapping[str, Given],
    surroundings: "Surroundings",
    report: Report,
) -> tuple[dict[str, Any], frozenset[str]]:
    """The value of every parameter, and the names of the hidden ones. A value that is missing or wrong is unknown."""
    for name, stray in given.items():
        if name not in parameters:
            message = f'the template has no parameter "{name}"'
            report.error(unknown_name(message, name, parameters, stray.where, kind="UnknownUserParameter", on_key=True))
    values, hidden = {}, set()
    with surroundings.budget as budget:
        for name, parameter in parameters.items():
            chosen = given.get(name)
            if chosen is None or chosen.value is None:
                chosen = None
            if parameter.hidden or (chosen and chosen.hidden):
                hidden.add(name)
            try:
                values[name] = _value(parameter, chosen, defaults.get(name), report)
                if parameter.convert_stored:
                    values[name] = _stored_value(parameter, values[name], name in hidden, surroundings.cloud, report)
                budget.keep(values[name], None)
                budget.tick()
            except LimitExceeded as error:
                raise error.at(parameter.where, f'parameter "{name}"') from None
    return values, frozenset(hidden)


def _value(parameter: Parameter, chosen: Given | None, default: Given | None, report: Report) -> Any:
    _report_unsupported(parameter, report)
    if not _patterns_compile(parameter, report):
        return UNKNOWN
    value = UNKNOWN
    if default is None or default.value is None:
        default = Given(parameter.default, parameter.where.at(parameter.default_key))
    if default.value is not None:
        value = _accept(parameter, default, report, is_default=True, is_used=chosen is None)
    elif not parameter.is_required:
        value = None
    elif chosen is None:
        message = f'parameter "{parameter.name}" needs a value'
        report.missing(Problem(message, parameter.where, "UserParameterMissing", on_key=True))
    if chosen is not None:
        value = _accept(parameter, chosen, report, is_default=False, is_used=True)
    return value


def _stored_value(parameter: Parameter, name: Any, hidden: bool, cloud: Cloud, report: Report) -> Any:
    assert parameter.convert_stored
    try:
        if cloud.provider != AMAZON and not cloud.is_offline:
            raise BadValue("its value is in AWS Systems Manager, so it needs the provider amazon")
        with current_budget().paused:
            value = name if name is UNKNOWN else cloud.stored_value(name)
        return value if value is UNKNOWN else parameter.convert_stored(value)
    except BadValue as error:
        report.error(parameter.problem(error, parameter.where, hidden))
        return UNKNOWN


def _accept(parameter: Parameter, given: Given, report: Report, *, is_default: bool, is_used: bool) -> Any:
    if given.value is UNKNOWN:
        return UNKNOWN
    where = given.where or parameter.where
    try:
        value = parameter.convert(given.as_text().value if parameter.is_text else given.value)
    except BadValue as error:
        if is_excused(given.value, error):
            return given.value
        # Heat looks at a default that is not used only to split it or to hold it against constraints.
        is_bad_schema = is_default and (parameter.kind == "comma_delimited_list" or bool(parameter.constraints))
        if is_bad_schema:
            error.kind = BAD_SCHEMA
        (report.error if is_used or is_bad_schema else report.warn)(parameter.problem(error, where, given.hidden))
        return UNKNOWN
    for constraint in parameter.constraints:
        # A plug-in may ask a cloud, so it sees only the value that will be used.
        is_custom = isinstance(constraint, Custom)
        budget = current_budget()
        budget.tick()
        try:
            if not is_custom:
                constraint.check(value)
            elif is_used:
                with budget.paused:
                    constraint.check(value)
        except BadValue as error:
            if is_excused(given.value, error):
                continue
            if is_default and not is_custom:
                error.kind = BAD_SCHEMA
            problem = parameter.problem(error, where, given.hidden)
            if constraint.description:
                problem = replace(problem, message=f"{problem.message}: {constraint.description}")
            report.error(problem)
            return UNKNOWN
    return value


def _patterns_compile(parameter: Parameter, report: Report) -> bool:
    all_compile = True
    for constraint in parameter.constraints:
        if isinstance(constraint, AllowedPattern):
            try:
                constraint.compile()
            except BadValue as error:
                message = f'parameter "{parameter.name}": {constraint.where.path[-1]}: {error.describe(False)}'
                report.error(Problem(message, constraint.where, BAD_SCHEMA))
                all_compile = False
    return all_compile


def _report_unsupported(parameter: Parameter, report: Report) -> None:
    for constraint in parameter.constraints:
        if isinstance(constraint, Custom) and not constraint.is_installed:
            message = f'no installed plug-in has the custom constraint "{constraint.name}"'
            problem = unknown_name(message, constraint.name, entry_points.CONSTRAINTS.names, constraint.where)
            if not only_warned(problem):
                report.unsupported(problem)
