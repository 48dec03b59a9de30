"""Checks that two templates of HOT or CloudFormation resolve the same, whatever their stacks are given.

Where both have the same function, its arguments are compared, and so is each branch of a choice. Where they differ,
both are evaluated with the same stand-ins.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from heat_like.template.cfn.aws_functions import aws_text
from heat_like.template.cfn.functions import NO_VALUE, Ref
from heat_like.template.definitions import Definitions
from heat_like.template.evaluator.conditions import If
from heat_like.template.evaluator.function import BadValue, Function
from heat_like.template.evaluator.nodes import NULL, Broken, Literal, Node, entries_of, items_of, walk
from heat_like.template.inputs.parameters import Parameter
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem
from heat_like.template.scope import Surroundings
from heat_like.template.template import Template
from heat_like.template.upgrade.context import Upgrade
from heat_like.template.upgrade.traced import is_same
from heat_like.template.upgrade.trials import FAILS, TrialScope, trials_with
from heat_like.template.versioning.lineage import label

_MOST_WORDS, _MOST_NAMED = 40, 3
_VALUES = ("properties", "metadata", "update_policy", "deletion_policy", "external_id")


class Comparison:
    def __init__(self, upgrade: Upgrade, new: Template, surroundings: Surroundings) -> None:
        self._upgrade, old = upgrade, upgrade.template
        self._old, self._new = (TrialScope(one, old.parameters, surroundings, upgrade.provider) for one in (old, new))
        self._translates = upgrade.changes_language
        self._mappings = old.data.get("Mappings") or {}

    def check(self) -> None:
        old, new, keys = self._old.definitions, self._new.definitions, self._upgrade.template.resource_keys
        if not self._same_outline(old, new):
            return
        for name, (node, where) in old.conditions.items():
            self._compare(node, new.conditions[name][0], where, is_condition=True)
        for name, resource in old.resources.items():
            other, where = new.resources[name], resource.where
            self._compare(resource.condition or NULL, other.condition or NULL, where.at(keys.condition), True)
            for part in _VALUES:
                self._compare(
                    _whole(getattr(resource, part)), _whole(getattr(other, part)), where.at(getattr(keys, part))
                )
        for name, output in old.outputs.items():
            twin, where = new.outputs[name], output.where
            self._compare(output.condition or NULL, twin.condition or NULL, where.at(keys.condition), True)
            self._compare(_whole(output.value), _whole(twin.value), where.at(self._upgrade.template.output_value_key))

    def _same_outline(self, old: Definitions, new: Definitions) -> bool:
        outlines = [dict(_outline(self._old.template, old)), dict(_outline(self._new.template, new))]
        differing = [place for key, (place, facts) in outlines[0].items() if outlines[1].get(key, (0, 0))[1] != facts]
        for where in differing:
            self._differs(where)
        return not differing

    def _compare(self, old: Node, new: Node, where: Where, is_condition: bool = False) -> None:
        if type(old) is Literal and type(new) is Literal and is_same(old.value, new.value):
            return
        if isinstance(old, Broken):  # it is in a branch that can only fail
            return
        if isinstance(old, Function):
            self._compare_call(old, new, is_condition)
        elif (pairs := _paired(old, new)) is None:
            self._try(old, new, where, is_condition)
        else:
            for step, first, second in pairs:
                self._compare(first, second, where.at(step))

    def _compare_call(self, old: Function, new: Node, is_condition: bool) -> None:
        pairs = _paired(old.arguments, new.arguments) if isinstance(new, Function) else None
        if isinstance(old, If) and isinstance(new, If) and pairs:
            for step, first, second in pairs:
                self._compare(first, second, old.where.at(step), is_condition=not step)
        elif isinstance(new, Function) and type(old) is type(new) and not (is_condition and self._translates):
            self._compare(old.arguments, new.arguments, old.where)
        elif isinstance(new, Function) and old.name == new.name and isinstance(new, type(old)):
            # A later form of the same function. Trials show whether it treats these arguments differently.
            self._compare(old.arguments, new.arguments, old.where)
            self._try(old, new, old.where, is_condition, needs_value=False)
        else:
            self._try(old, new, old.where, is_condition)

    def _try(self, old: Node, new: Node, where: Where, is_condition: bool, needs_value: bool = True) -> None:
        """Where the old one fails, the new one is free."""
        had_value, cause = False, ""
        for trial in trials_with(self._words(old)):
            if (before := self._old.outcome(old, trial, is_condition, where)) is FAILS:
                cause = cause or self._old.last_fault
                continue
            had_value = True
            if not is_same(before, self._new.outcome(new, trial, is_condition, where)):
                if is_same(before, self._old.outcome(old, trial, is_condition, where)):
                    self._differs(where, [f'{kind} "{name}"' for kind, name in trial.met])
                elif needs_value:
                    self._unchecked(where, "it gives another value each time")
                return
        if needs_value and not had_value:
            self._unchecked(where, "it fails for every value that was tried", cause)

    def _words(self, node: Node) -> list[str]:
        """The constants in it, and the keys of the mappings that it names: values that it may treat apart."""
        pending, words = [part.value for part in walk(node) if isinstance(part, Literal)], dict[str, None]()
        keys: dict[str, None] = {}
        for value in pending:
            if isinstance(value, dict | list):
                pending += value.values() if isinstance(value, dict) else value
            elif (word := aws_text(value)) in self._mappings and word not in words:
                mapping = self._mappings[word] or {}
                keys |= dict.fromkeys(
                    [*mapping, *(key for row in mapping.values() if type(row) is dict for key in row)]
                )
                words[word] = None
            else:
                words[word] = None
        short = (word for word in words if word and len(word) < 100)
        return [*islice(short, _MOST_WORDS // 2), *islice(keys, _MOST_WORDS // 2)]

    def _unchecked(self, where: Where, reason: str, fault: str = "") -> None:
        message = f"the upgrade of this cannot be checked: {reason}"
        self._upgrade.report.error(Problem(message, where, hint=fault and f"The first fault: {fault}.", on_key=True))

    def _differs(self, where: Where, symbols: list[str] | None = None) -> None:
        hint = f"It does for some value of {' or '.join(symbols[:_MOST_NAMED])}." if symbols else ""
        message = f"this would resolve differently in {label(self._upgrade.target)}"
        self._upgrade.report.error(Problem(message, where, hint=hint, on_key=True))


def _whole(node: Node) -> Node:
    """Where no list or map can lose an item, AWS::NoValue is null."""
    return NULL if isinstance(node, Ref) and node.arguments.render() == NO_VALUE else node


def _paired(old: Node, new: Node) -> list[tuple[Any, Node, Node]] | None:
    """The parts of two lists or maps of one shape."""
    first, second = entries_of(old), entries_of(new)
    if first is not None and second is not None and first.keys() == second.keys():
        return [(key, node, second[key]) for key, node in first.items()]
    items, others = items_of(old), items_of(new)
    if items is not None and others is not None and len(items) == len(others):
        return [(index, node, others[index]) for index, node in enumerate(items)]
    return None


def _outline(template: Template, definitions: Definitions) -> Iterator[tuple[tuple[str, str], tuple[Where, Any]]]:
    """All that is no value, by the kind and name of what has it."""
    for name, parameter in template.parameters.items():
        limits = {key: value for one in parameter.constraints for key, value in one.summary().items()}
        limits.pop("CustomConstraint", None)
        yield ("parameter", name), (parameter.where, (parameter.kind, parameter.hidden, _default(parameter), limits))
    for name, (_, where) in definitions.conditions.items():
        yield ("condition", name), (where, None)
    for name, resource in definitions.resources.items():
        yield ("resource", name), (resource.where, (resource.type_name, resource.depends_on, resource.description))
    for name, output in definitions.outputs.items():
        yield ("output", name), (output.where, output.description)


def _default(parameter: Parameter) -> Any:
    try:
        return parameter.default is not None and [parameter.convert(parameter.default)]
    except BadValue:
        return None
