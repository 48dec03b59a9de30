"""Expands the Fn::ForEach loops of AWS::LanguageExtensions. They make names, so they run before parsing."""

import re
from typing import Any

from heat_like.template.cfn.aws_functions import aws_text
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown, resolve
from heat_like.template.limits.budget import current_budget
from heat_like.template.loading.source import Where
from heat_like.template.problems import LimitExceeded, Problem, Report, TemplateError, over_limit, type_name
from heat_like.template.scope import Scope

PREFIX = "Fn::ForEach::"

Variables = dict[str, str]


class Expander:
    """`scope` must have the template's parameters and no definitions. `incomplete` tells of a loop over unknowns."""

    def __init__(self, scope: Scope, report: Report) -> None:
        self._scope, self._report = scope, report
        self._items_left = scope.budget.limits.max_expanded_items
        self.incomplete = False

    def expand(self, snippet: Any, where: Where, variables: Variables) -> Any:
        if variables:
            self._spend(where)
        if isinstance(snippet, list):
            return [self.expand(item, where.at(index), variables) for index, item in enumerate(snippet)]
        if not isinstance(snippet, dict):
            return snippet
        if len(snippet) == 1 and isinstance(name := snippet.get("Ref"), str) and name in variables:
            return variables[name]
        result: dict[str, Any] = {}
        for key, value in snippet.items():
            if key.startswith(PREFIX):
                for fragment in self._loop(value, where.at(key), variables):
                    self._add(result, fragment, where.at(key))
            else:
                value = self.expand(_fill_names(key, value, variables), where.at(key), variables)
                self._add(result, {_fill(key, variables): value}, where.at(key))
        return result

    def _loop(self, loop: Any, where: Where, variables: Variables) -> list[dict[str, Any]]:
        if not (isinstance(loop, list) and len(loop) == 3 and isinstance(loop[2], dict)):
            self._report.error(Problem("Fn::ForEach takes a list [identifier, collection, map]", where, on_key=True))
            return []
        try:
            identifier = self._static(loop[0], where.at(0), variables)
            items = self._static(loop[1], where.at(1), variables)
        except LimitExceeded:
            raise
        except TemplateError as error:
            self._report.error(*error.problems)
            items = identifier = UNKNOWN
        if holds_unknown([identifier, items]):
            self.incomplete = True
            return []
        if not isinstance(identifier, str) or not isinstance(items, list):
            message = f"Fn::ForEach takes text and a list, not {type_name(identifier)} and {type_name(items)}"
            self._report.error(Problem(message, where, on_key=True))
            return []
        makes_resources = where.path[0] == self._scope.template.resources_section and all(
            step == 2 or str(step).startswith(PREFIX) for step in where.path[1:]
        )
        fragments, before = [], self._items_left
        for item in items:
            if makes_resources:
                self._scope.budget.add_resource()
            fragments.append(self.expand(loop[2], where.at(2), variables | {identifier: aws_text(item)}))
            # The rounds are alike, so the first tells whether all will fit.
            if len(fragments) == 1 and (before - self._items_left) * len(items) > before:
                raise self._too_many(where)
        return fragments

    def _static(self, snippet: Any, where: Where, variables: Variables) -> Any:
        node = self._scope.template.parser().parse(self.expand(snippet, where, variables), where)
        value, secrecy = resolve(node.fold(self._scope), self._scope)
        if secrecy:
            raise TemplateError(Problem("Fn::ForEach makes names, so it cannot loop over a NoEcho value", where))
        return value

    def _add(self, result: dict[str, Any], entries: dict[str, Any], where: Where) -> None:
        for key in entries.keys() & result.keys():
            self._report.error(Problem(f'Fn::ForEach makes the name "{key}", which is taken', where, on_key=True))
        result.update(entries)

    def _spend(self, where: Where) -> None:
        self._scope.budget.tick()
        self._items_left -= 1
        if self._items_left < 0:
            raise self._too_many(where)

    def _too_many(self, where: Where) -> LimitExceeded:
        most = self._scope.budget.limits.max_expanded_items
        return over_limit(f"loops expand to more than {most} items", "max_expanded_items").at(where)


def _fill(text: str, variables: Variables) -> str:
    # Looking for variables after the last brace would take quadratic time.
    if not variables or not (end := text.rfind("}") + 1):
        return text
    budget, size = current_budget(), len(text)

    def replacement(match: re.Match[str]) -> str:
        nonlocal size
        budget.tick()
        if (value := variables.get(match[2])) is None:
            return match[0]
        budget.allow(size := size + len(value))
        return value if match[1] == "$" else re.sub("[^A-Za-z0-9]+", "", value)

    filled = re.sub(r"([$&])\{([^}]*)\}", replacement, text[:end]) + text[end:]
    budget.measure(filled)
    return filled


def _fill_names(key: str, value: Any, variables: Variables) -> Any:
    """Loop variables count in the text of Fn::Sub, and where a resource or a condition is named."""
    if key == "Fn::Sub" and isinstance(value, list) and value and isinstance(value[0], str):
        own = value[1] if len(value) > 1 and isinstance(value[1], dict) else {}
        return [
            _fill_pattern(value[0], {name: text for name, text in variables.items() if name not in own}),
            *value[1:],
        ]
    if key == "Fn::Sub" and isinstance(value, str):
        return _fill_pattern(value, variables)
    if key in ("Ref", "Fn::GetAtt", "DependsOn", "Condition"):
        if isinstance(value, list):
            return [_fill(item, variables) if isinstance(item, str) else item for item in value]
        return _fill(value, variables) if isinstance(value, str) else value
    return value


def _fill_pattern(pattern: str, variables: Variables) -> str:
    # An item is data: escape it, so that Fn::Sub finds no variable in it.
    return _fill(pattern, {name: value.replace("${", "${!") for name, value in variables.items()})
