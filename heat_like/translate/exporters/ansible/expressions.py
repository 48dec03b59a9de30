"""Writes the values of a translation as Jinja."""

import math
import re
from typing import Any

from heat_like.translate.exporters.ansible.document import Template, braced
from heat_like.translate.steps import NUMBER_ATTRIBUTES, Operation, Translation
from heat_like.translate.values import (
    Attribute,
    Call,
    Expression,
    Input,
    Jinja,
    PublicKey,
    Secret,
    Value,
    parts,
    rewritten,
)


class Expressions:
    """`texts` gathers the literals that cannot stand in an expression, and `inputs` the names that are read."""

    def __init__(self, translation: Translation, public_key_path: str) -> None:
        self._translation, self._public_key_path = translation, public_key_path
        self.texts: list[Any] = []
        self.inputs: set[str] = set()

    def arguments(self, values: dict[str, Value]) -> dict[str, Any]:
        """For a module, which converts each argument to its type. One that turns out to be null is left out."""
        return {
            name: braced(f"omit if {self.of(value)} is none else {self.of(value)}")
            if self._may_be_null(value)
            else self.data(value)
            for name, value in values.items()
            if value is not None
        }

    def data(self, value: Value) -> Any:
        """As YAML, with templates where they are needed.

        Before ansible-core 2.19, a template gives text, which is read as a list or a map if it looks like one. So
        texts pass through `string`, and any other value keeps its type only as part of a list or a map.
        """
        value = rewritten(value, lambda part: part.value if isinstance(part, Secret) else part)
        if isinstance(value, Jinja):
            return Template(value.text)
        if isinstance(value, Expression):
            is_id = isinstance(value, Attribute | PublicKey)
            return braced(self.of(value) + " | string" * (self._is_text(value) and not is_id))
        if not isinstance(value, dict | list):
            return value
        items = value.values() if isinstance(value, dict) else value
        is_typed = any(isinstance(item, Expression) and not self._is_text(item) for item in items)
        if is_typed and not any(isinstance(part, Jinja) for part in parts(value)):
            return braced(self.of(value))
        if isinstance(value, dict):
            return {key: self.data(item) for key, item in value.items()}
        return [self.data(item) for item in value]

    def of(self, value: Value) -> str:
        """An expression to which a filter or a test can be added."""
        match value:
            case dict():
                return "{" + ", ".join(f"{self.of(key)}: {self.of(item)}" for key, item in value.items()) + "}"
            case list():
                return f"[{', '.join(map(self.of, value))}]"
            case Secret():
                return self.of(value.value)
            case Input():
                self.inputs.add(value.name)
                is_hidden = self._translation.inputs[value.name].is_hidden
                return self.member("hl_hidden" if is_hidden else "hl_inputs", value.name)
            case Attribute() if isinstance(self._translation.steps[value.step], Operation):
                return f"({self.record(value.step)}.outputs | default({{}})).get({self.of(value.name)})"
            case Attribute():
                return self.member(self.record(value.step), value.name)
            case PublicKey():
                return f"lookup('ansible.builtin.file', {self.of(self._public_key_path)} | expanduser | realpath)"
            case Call():
                return f"({self._call(value.name, value.arguments)})"
        return self._literal(value)

    def record(self, step: str) -> str:
        return self.member("hl_steps", step)

    def member(self, holder: str, name: str) -> str:
        if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and not hasattr(dict, name):
            return f"{holder}.{name}"
        return f"{holder}[{self.of(name)}]"

    def _literal(self, value: Any) -> str:
        if value is None or isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return repr(value) if value >= 0 else f"({value!r})"
        # What a backslash means depends on where the expression stands.
        if isinstance(value, str) and value.isprintable() and not re.search(r"['\\{}]", value):
            return f"'{value}'"
        if value not in self.texts:
            self.texts.append(value)
        return f"hl_texts[{self.texts.index(value)}]"

    def _call(self, name: str, arguments: list[Value]) -> str:
        first, *rest = arguments
        if name == "concat":
            return " ~ ".join(map(self._as_text, arguments))
        if name == "join":
            pieces = f"[{', '.join(map(self._as_text, first))}]" if isinstance(first, list) else self.of(first)
            return f"{pieces} | join({self.of(rest[0] if rest else '')})"
        if name == "token":
            text, separators, index = self._as_text(first), self.of(rest[0]), f"{self.of(rest[1])} | int"
            at_each = f"{text} | regex_replace('[' ~ {separators} | regex_escape ~ ']', {separators}[0])"
            whole = f"{text}.split({separators}) if {separators} in {text} else ({at_each}).split({separators}[0])"
            return f"({whole})[{index}]"
        if name == "pick":
            return self.of(first) + "".join(f"[{self.of(key)}]" for key in rest) + " | default(none)"
        return f"{self.of(arguments)} | reject('none') | list | {name} | default(none)"

    def _as_text(self, value: Value) -> str:
        written = self.of(value)
        if self._is_text(value):
            return written
        if isinstance(value, int | float) or (isinstance(value, Input) and not self._may_be_null(value)):
            return f"({written} if {written} is string else {written} | to_json)"
        missing = "undef(hint='a value that is to be part of a text is not set')"
        return f"({written} if {written} is string else {missing} if {written} is none else {written} | to_json)"

    def _is_text(self, value: Value) -> bool:
        if self._may_be_null(value):
            return False
        if isinstance(value, Input):
            return self._translation.inputs[value.name].kind == "string"
        if isinstance(value, Attribute):
            return value.name not in NUMBER_ATTRIBUTES
        if isinstance(value, Call) and value.name in ("first", "max"):
            return all(map(self._is_text, value.arguments))
        return isinstance(value, str | Call | PublicKey | Jinja)

    def _may_be_null(self, value: Value) -> bool:
        if isinstance(value, Input):
            variable = self._translation.inputs[value.name]
            return variable.has_value and variable.value is None
        if isinstance(value, Attribute):
            return isinstance(self._translation.steps[value.step], Operation) or value.name == "public_address"
        if isinstance(value, Call) and value.name in ("first", "max"):
            return all(map(self._may_be_null, value.arguments))
        return isinstance(value, Call) and value.name == "pick"
