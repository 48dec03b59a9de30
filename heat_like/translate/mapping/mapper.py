"""Applies a provider's mapping to the subjects of a topology."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field, replace
from typing import Any

from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import Problem, Report
from heat_like.translate.inputs import Settler
from heat_like.translate.mapping.language import INDEX, ITEM, evaluate, holds, is_true
from heat_like.translate.mapping.provider import Provider
from heat_like.translate.mapping.subjects import Fact, Subject
from heat_like.translate.steps import Lookup, Resource, Step, Steps, pace
from heat_like.translate.values import Attribute, Value, call, steps_read

_BUSY = object()


class Mapper:
    """`made` lists the steps of each subject, and `failed` the nodes with errors. A look-up is made when it is read."""

    def __init__(self, provider: Provider, steps: Steps, settler: Settler, report: Report) -> None:
        self.provider, self.settler, self._steps, self._report = provider, settler, steps, report
        self.made: dict[Subject, list[Step]] = {}
        self.failed: set[str] = set()
        self._members: dict[tuple[Subject, str], Value] = {}
        self._unfilled: deque[tuple[Subject, dict[str, Any], Step]] = deque()

    def apply(self, subject: Subject) -> None:
        pace()
        mapping = self.provider.normative.get(subject.kind, {})
        for name, rule in mapping.get("steps", {}).items():
            if "type" in rule:
                self.value(subject, name)
        for key, verb, tell in (
            ("refuses", "cannot express", self._report.error),
            ("warns", "ignores", self._report.warn),
        ):
            for rule in mapping.get(key, ()):
                fact = subject.facts.get(rule["fact"], Fact(None))
                scope, value = _Scope(self, subject), fact.read()
                try:
                    applies = holds(rule, scope) if "when" in rule else is_true(value, scope)
                except BadValue as error:
                    applies = self._fail(subject, error)
                if applies:
                    what, where = (fact.sources[0].what, fact.sources[0].where) if fact.sources else ("", subject.where)
                    what = f'{what} of the node "{subject.node}"' if what else f'the node "{subject.node}"'
                    tell(Problem(f"{self.provider.title} {verb} {what}: {rule['because']}", where, on_key=True))
        self._fill()

    def value(self, subject: Subject, name: str) -> Value:
        try:
            value = self.member(subject, name)
        except BadValue as error:
            value = self._fail(subject, error)
        self._fill()
        return value

    def member(self, subject: Subject, name: str) -> Value:
        """A step stands for its id here."""
        mapping = self.provider.normative.get(subject.kind, {})
        if name not in mapping.get("steps", ()) and name not in mapping.get("values", ()):
            return subject.facts[name].read() if name in subject.facts else None
        if (key := (subject, name)) not in self._members:
            self._members[key], value = _BUSY, None
            try:
                if name in mapping.get("values", ()):
                    value = evaluate(mapping["values"][name], _Scope(self, subject))
                else:
                    value = self._begin(subject, name, mapping["steps"][name])
            finally:
                self._members[key] = value
        if self._members[key] is _BUSY:
            raise BadValue(
                "in the mapping of {}, the {} of a {} depends on itself", self.provider.name, name, subject.kind
            )
        return self._members[key]

    def _begin(self, subject: Subject, key: str, rule: dict[str, Any]) -> Attribute | None:
        """Its values come later, since steps may read one another's attributes."""
        if not holds(rule, _Scope(self, subject)):
            return None
        own: dict[str, Any] = {"node": subject.node, "where": subject.where}
        own["name"] = self._steps.claim(f"{subject.node}_{key}{subject.suffix}")
        step = (
            Lookup(kind=rule["lookup"], **own) if "lookup" in rule else Resource(type=rule["type"], arguments={}, **own)
        )
        self._steps.add(step)
        self.made.setdefault(subject, []).append(step)
        self._unfilled.append((subject, rule, step))
        return Attribute(step.name, "id")

    def _fill(self) -> None:
        while self._unfilled:
            subject, rule, step = self._unfilled.popleft()
            pace()
            scope = _Scope(self, subject)
            try:
                for name in step.value_fields:
                    if (value := evaluate(rule.get(name), scope)) is not None:
                        setattr(step, name, value)
                step.needs |= dict.fromkeys(steps_read([step.values, evaluate(rule.get("after"), scope)]))
            except BadValue as error:
                self._fail(subject, error)

    def _fail(self, subject: Subject, error: BadValue) -> Value:
        self.failed.add(subject.node)
        self._report.error(replace(error.problem(f'the node "{subject.node}"', subject.where, False), on_key=True))


@dataclass
class _Scope:
    mapper: Mapper
    subject: Subject
    loop: dict[str, Value] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.settler = self.mapper.settler

    def read(self, path: list[str]) -> Value:
        if path[0] in self.loop:
            return call("pick", [self.loop[path[0]], *path[1:]])
        return self._follow(self.subject, path)

    def within(self, item: Value, index: int) -> _Scope:
        return replace(self, loop={ITEM: item, INDEX: index})

    def _follow(self, value: Value, path: list[str]) -> Value:
        if not path or value is None:
            return value
        if isinstance(value, list):
            return [found for item in value if (found := self._follow(item, path)) is not None] or None
        if isinstance(value, Attribute):
            return replace(value, name=path[0])
        return self._follow(self.mapper.member(value, path[0]), path[1:])
