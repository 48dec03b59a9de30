"""What the exports to HOT and to CloudFormation share. Neither can look anything up, so a look-up is a parameter."""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import Any, ClassVar

from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import Report
from heat_like.translate.exporters.contract import Request
from heat_like.translate.mapping.lowering import lowered
from heat_like.translate.steps import NUMBER_ATTRIBUTES, Lookup, Resource, Step, Translation, Variable
from heat_like.translate.values import (
    Attribute,
    Call,
    Expression,
    Input,
    PublicKey,
    Secret,
    Value,
    parts,
    rewritten,
    steps_read,
)

# The hint for an operation that the format cannot express.
RUNS_ELSEWHERE = "The configuration tool ansible runs it, and so does `heat-like stack create --provider`."


class Names:
    """Gives each key a name of its own."""

    def __init__(self, separator: str) -> None:
        self._separator, self._taken = separator, set[str]()
        self._given: dict[object, str] = {}

    def of(self, key: object, wanted: str) -> str:
        if key not in self._given:
            name, number = wanted, 1
            while name in self._taken:
                number += 1
                name = f"{wanted}{self._separator}{number}"
            self._taken.add(name)
            self._given[key] = name
        return self._given[key]


class StackWriter:
    """A subclass gives the syntax. `parameters` grows as values are written."""

    title: ClassVar[str]

    def __init__(self, translation: Translation, request: Request, report: Report) -> None:
        self.translation, self.request, self.report = lowered(translation, self.title, report), request, report
        report.raise_errors()
        self.steps = self.translation.steps
        self.parameters: dict[str, dict[str, Any]] = {}

    def parameter(self, key: object, name: str, variable: Variable, lookup: tuple[str, str] | None = None) -> Any:
        """Declare it, and give what reads it. `lookup` is the kind and the attribute that it stands for."""
        raise NotImplementedError

    def attribute(self, read: Attribute, path: list[Any]) -> Any:
        raise NotImplementedError

    def call(self, name: str, arguments: list[Value]) -> Any:
        """The arguments are not written yet. Raises BadValue."""
        raise NotImplementedError

    def check_map(self, keys: Collection[str]) -> None:
        """Raise BadValue if a map with these keys would be taken for a call."""

    def head(self) -> list[str]:
        """The lines of the comment at the top."""
        lines = [f"The cluster {self.request.cluster_name} on {self.translation.provider.title}."]
        lookups = [step.values for step in self.steps.values() if isinstance(step, Lookup)]
        if describing := ", ".join(sorted({part.name for part in parts(lookups) if isinstance(part, Input)})):
            lines.append(f"These inputs only describe what the parameters ask for: {describing}")
        if fixed := ", ".join(self.translation.fixed_inputs):
            lines.append(f"These inputs have their values built in; translate again to change one: {fixed}")
        return lines

    def properties(self, step: Step, values: dict[str, Value]) -> dict[str, Any]:
        written = {}
        for name, value in values.items():
            try:
                written[name] = self.written(value)
            except BadValue as error:
                self.report.error(step.problem(f'{self.title} cannot express its "{name}": {error.describe(False)}'))
        return written

    def outputs(self) -> dict[str, tuple[Any, str]]:
        written = {}
        for name, (value, description, where) in self.translation.outputs.items():
            try:
                written[name] = self.output(value), description
            except BadValue as error:
                self.report.error(error.problem(f'{self.title} cannot express the output "{name}"', where, False))
        return written

    def output(self, value: Value) -> Any:
        return self.written(value)

    def waited_for(self, step: Step) -> list[str]:
        """The resources that it needs and does not read."""
        read, found, pending = steps_read(step.values), dict[str, None](), list(step.needs)
        for name in pending:
            if self.is_written(self.steps[name]):
                found[name] = None
            else:
                pending += [other for other in self.steps[name].needs if other not in pending]
        return [name for name in found if name not in read]

    def is_written(self, step: Step) -> bool:
        return isinstance(step, Resource)

    def written(self, value: Value) -> Any:
        """Raises BadValue."""
        if isinstance(value, dict):
            self.check_map(value)
            return {key: self.written(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.written(item) for item in value]
        return self._expression(value) if isinstance(value, Expression) else value

    def _expression(self, part: Expression) -> Any:
        if isinstance(part, Secret):
            return self.written(part.value)
        if isinstance(part, Input):
            return self.parameter(part, part.name, self.translation.inputs[part.name])
        if isinstance(part, PublicKey):
            key, text = self.request.public_key, "The public key that the servers let in."
            return self.parameter(part, "public_key", Variable("string", text, key is not None, key, False, None))
        if isinstance(part, Attribute):
            step = self.steps[part.step]
            return self._found(step, part) if isinstance(step, Lookup) else self.attribute(part, [])
        assert isinstance(part, Call)
        first, *rest = part.arguments
        if part.name == "max":  # the other is what an image needs, and whoever chooses the image sees to that
            return self.written(first)
        if part.name == "pick" and isinstance(first, Attribute) and not isinstance(self.steps[first.step], Lookup):
            return self.attribute(first, rest)
        return self.call(part.name, part.arguments)

    def _found(self, lookup: Lookup, read: Attribute) -> Any:
        if made := [name for name in steps_read(lookup.values) if not isinstance(self.steps[name], Lookup)]:
            raise BadValue(f"it would have to look up the {lookup.kind} of {{}}", made[0])
        name = lookup.name if read.name == "id" else f"{lookup.name}_{read.name}"
        text = _described(lookup, read.name, self.translation)
        variable = Variable("number" if read.name in NUMBER_ATTRIBUTES else "string", text, False, None, False, None)
        return self.parameter(read, name, variable, (lookup.kind, read.name))


def interleaved(arguments: list[Value]) -> list[Value]:
    """The pieces of a `join` of a list that is written out."""
    items, separator = [*arguments, ""][:2]
    return [piece for item in items for piece in (separator, item)][1:]


def _described(lookup: Lookup, attribute: str, translation: Translation) -> str:
    """What a person has to look up, where the format cannot."""

    def shown(value: Value) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    def named(part: Expression) -> Value:
        if isinstance(part, Call):
            return f"the greater of {' and '.join(map(shown, part.arguments))}" if part.name == "max" else "(computed)"
        if isinstance(part, Attribute):
            return f"the {part.name or 'id'} of {part.step}"
        if isinstance(part, Input) and (variable := translation.inputs[part.name]).has_value and not variable.is_hidden:
            return variable.value
        return "(hidden)" if isinstance(part, Secret) else f"the input {getattr(part, 'name', '')}"

    equal, at_least, words, holds = rewritten(lookup.values, named)
    terms = [f"{key} {shown(value)}" for key, value in equal.items()]
    terms += [f"{key} no less than {shown(value)}" for key, value in at_least.items()]
    terms += [f"{', '.join(map(shown, words))} in its name or description"] if words else []
    terms += [f"a subnet that holds {shown(holds)}"] if holds else []
    what = f'The {attribute.replace("_", " ")} of the {lookup.kind.replace("_", " ")} for the node "{lookup.node}"'
    return f"{what}: one with {'; '.join(terms)}." if terms else f"{what}."
