"""Turns the resources of a translation into those of the engine, which HOT and CloudFormation have too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue
from heat_like.template.loading.source import Path, Where
from heat_like.template.problems import Report
from heat_like.translate.inputs import Settler
from heat_like.translate.mapping.language import INDEX, ITEM, evaluate, holds, items_of
from heat_like.translate.steps import Lookup, Resource, Step, Steps, Translation, pace
from heat_like.translate.values import (
    Attribute,
    Expression,
    Jinja,
    PublicKey,
    Value,
    call,
    parts,
    rewritten,
    steps_read,
)

# The attribute that stands for a resource's id.
REFERENCE = ""
_READS_PUBLIC_KEY = re.compile(r"""\{\{\s*lookup\(\s*(['"])file\1\s*,\s*(['"])~/\.ssh/id_rsa\.pub\2\s*\)\s*\}\}""")


def lowered(translation: Translation, target: str, report: Report) -> Translation:
    """The `arguments` of its resources are then properties. `target` names the reader, for what that cannot express."""
    return _Lowering(translation, target, report).result()


class _Lowering:
    def __init__(self, translation: Translation, target: str, report: Report) -> None:
        self._translation, self._target, self._report = translation, target, report
        self._steps, self._settler = Steps(), Settler(translation.inputs, translation.fixed_inputs)
        self._parts: dict[str, list[str]] = {}
        self._attributes: dict[str, dict[str, Value]] = {}

    def result(self) -> Translation:
        for name in self._translation.steps:
            self._steps.claim(name)
        for step in self._translation.steps.values():
            pace()
            values = {name: rewritten(getattr(step, name), self._lower) for name in step.value_fields}
            needs = {part: None for name in step.needs for part in self._parts[name]}
            step = replace(step, needs=needs, **values)
            self._parts[step.name] = [step.name]
            if isinstance(step, Resource):
                self._lower_resource(step)
            else:
                self._steps.add(step)
                self._refuse_jinja(step, {"": step.values})
        outputs = {
            name: output._replace(value=rewritten(output.value, self._lower))
            for name, output in self._translation.outputs.items()
        }
        return self._settler.finish(replace(self._translation, steps=self._steps, outputs=outputs), self._report)

    def _lower(self, part: Expression) -> Value:
        if isinstance(part, Attribute) and part.step in self._attributes:
            return self._attributes[part.step].get(part.name)
        return PublicKey() if isinstance(part, Jinja) and _READS_PUBLIC_KEY.fullmatch(part.text) else part

    def _lower_resource(self, step: Resource) -> None:
        provider, names = self._translation.provider, dict[str, str]()
        self._parts[step.name], self._attributes[step.name] = [], {}
        if (mapping := provider.engine["types"].get(step.type)) is None:
            message = f"{self._target} has nothing for the type {provider.name}.nodes.{step.type}"
            self._report.error(step.problem(message, "type", hint="The configuration tool ansible makes it."))
            return
        self._refuse_jinja(step, step.arguments)
        scope = _Scope(self._settler, _Tracked(step.arguments), names)
        try:
            for key, rule in mapping["resources"].items():
                name = step.name if key == "main" else f"{step.name}_{key}"
                if "for_each" in rule:
                    for index, item in enumerate(items_of(evaluate(rule["for_each"], scope), scope)):
                        self._add(step, self._steps.claim(f"{name}_{index}"), rule, scope.within(item, index))
                elif holds(rule, scope):
                    names[key] = name if key == "main" else self._steps.claim(name)
                    self._add(step, names[key], rule, scope)
            self._attributes[step.name] = evaluate(mapping["attributes"], scope)
            for name, usual in mapping.get("defaults", {}).items():  # what the engine does anyway
                if self._settler.settle(step.arguments.get(name)) in (usual, UNKNOWN):
                    scope.read([name])
        except BadValue as error:
            self._report.error(step.problem(error.describe(False)))
            return
        for path in scope.arguments.unread():
            message = f'{self._target} cannot express the property "{Where(step.where.source, path).dotted}"'
            hint = "The configuration tool ansible takes it."
            self._report.error(step.problem(message, "properties", str(path[0]), hint=hint))

    def _add(self, origin: Resource, name: str, rule: dict[str, Any], scope: _Scope) -> None:
        own: dict[str, Any] = {"name": name, "node": origin.node, "where": origin.where}
        step: Step
        if "lookup" in rule:
            criteria = {key: found for key in Lookup.value_fields if (found := evaluate(rule.get(key), scope))}
            step = Lookup(kind=rule["lookup"], **own, **criteria)
        else:
            step = Resource(type=rule["type"], arguments=evaluate(rule.get("properties"), scope) or {}, **own)
        step.needs = origin.needs | dict.fromkeys(steps_read([step.values, evaluate(rule.get("after"), scope)]))
        self._steps.add(step)
        self._parts[origin.name].append(name)

    def _refuse_jinja(self, step: Step, values: dict[str, Value]) -> None:
        for name, value in values.items():
            if any(isinstance(part, Jinja) for part in parts(value)):
                what, path = (f'the property "{name}"', ("properties", name)) if name else ("a node_filter", ())
                self._report.error(step.problem(f"{what} holds Jinja, which only Ansible evaluates", *path))


@dataclass
class _Tracked:
    """A value, and which parts of it have been read."""

    value: Value
    paths: set[Path] = field(default_factory=set)
    items: list[tuple[Path, _Tracked]] = field(default_factory=list)
    last: Path = ()

    def read(self, names: list[str]) -> Value:
        self.last = tuple(int(name) if name.isdigit() else name for name in names)
        self.paths.add(self.last)
        return call("pick", [self.value, *self.last])

    def unread(self) -> Iterator[Path]:
        pending: list[tuple[Path, Value]] = [((), self.value)]
        for path, value in pending:
            if path in self.paths or value is None:
                continue
            if isinstance(value, dict | list) and (not path or any(read[: len(path)] == path for read in self.paths)):
                inside = value.items() if isinstance(value, dict) else enumerate(value)
                pending += [((*path, key), item) for key, item in inside]
            elif path:
                yield path
        yield from ((*start, *path) for start, item in self.items for path in item.unread())


@dataclass
class _Scope:
    """`names` has the resources made so far."""

    settler: Settler
    arguments: _Tracked
    names: dict[str, str]
    item: _Tracked | None = None
    index: int = 0
    # The list that was read before its items.
    looped: Path = ()

    def read(self, path: list[str]) -> Value:
        if path[0] == "resources":
            name = self.names.get(path[1])
            return name and Attribute(name, path[2] if path[2:] else REFERENCE)
        if self.item and path[0] in (ITEM, INDEX):
            return self.item.read(path[1:]) if path[0] == ITEM else self.index
        return self.arguments.read(path)

    def within(self, item: Value, index: int) -> _Scope:
        self.looped = self.looped if index else self.arguments.last
        self.arguments.items.append(((*self.looped, index), tracked := _Tracked(item)))
        return replace(self, item=tracked, index=index)
