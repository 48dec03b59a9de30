"""What the exporters of templates and manifests share."""

import json
import re
from collections.abc import Iterable
from typing import Any

import yaml

from heat_like.template.loading.dumping import PlainDumper, dump
from heat_like.translate.steps import Lookup, Translation
from heat_like.translate.values import Attribute, Call, Expression, Input, Secret, Value, rewritten

# Some reader of YAML takes these for no text: 1e3 and 0o7 in 1.2, y and n in Go.
_DOUBTFUL = re.compile(r"[-+.]?\d[\w.:+-]*|[yYnN]|=")


class _Dumper(PlainDumper):
    def represent_str(self, text: str) -> yaml.ScalarNode:
        is_block = "\n" in text and text.replace("\n", "").isprintable()
        style = "|" if is_block else None if text.isprintable() and not _DOUBTFUL.fullmatch(text) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(document: Any) -> str:
    return dump(document, _Dumper, sort_keys=False, allow_unicode=True, width=2**20)


def comment(lines: Iterable[str]) -> str:
    """No text can end the comment."""
    return "".join(f"# {line if line.isprintable() else json.dumps(line)}\n" for line in lines)


def fixed_inputs(translation: Translation) -> list[str]:
    names = ", ".join(translation.fixed_inputs)
    return [f"These inputs have their values built in; translate again to change one: {names}"] if names else []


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


def described(lookup: Lookup, attribute: str, translation: Translation) -> str:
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
