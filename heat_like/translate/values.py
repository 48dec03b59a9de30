"""The values of a translation: plain data, in which any part may be one of these classes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.translate.functions import apply

Value: TypeAlias = Any


class Expression:
    """A part of a value that is no plain data."""


@dataclass(frozen=True)
class Input(Expression):
    """An input of the template, which stays a variable of the export."""

    name: str


@dataclass(frozen=True)
class Attribute(Expression):
    """What a resource has, a look-up has found, or an operation has returned. That last may be null."""

    step: str
    name: str


@dataclass(frozen=True)
class Call(Expression):
    """`concat`, `join` and `token` are TOSCA's. `pick` follows keys and indexes into its first argument, `first` gives
    the first argument that is not null, and `max` the greatest."""

    name: str
    arguments: list[Value]


@dataclass(frozen=True)
class Secret(Expression):
    """Plain data that is hidden."""

    value: Any


@dataclass(frozen=True)
class Jinja(Expression):
    """Text that a node of a provider's type holds for Ansible to evaluate. No other text is ever a template."""

    text: str


@dataclass(frozen=True)
class PublicKey(Expression):
    """The user's public key, which an export reads when it runs."""


def parts(value: Value) -> Iterator[Expression]:
    pending = [value]
    for part in pending:
        if isinstance(part, dict | list):
            pending += part.values() if isinstance(part, dict) else part
        elif isinstance(part, Expression):
            yield part
            pending += part.arguments if isinstance(part, Call) else ()


def rewritten(value: Value, rewrite: Callable[[Expression], Value]) -> Value:
    """A call's arguments come before the call."""
    if isinstance(value, dict):
        return {key: rewritten(item, rewrite) for key, item in value.items()}
    if isinstance(value, list):
        return [rewritten(item, rewrite) for item in value]
    if isinstance(value, Call):
        value = replace(value, arguments=rewritten(value.arguments, rewrite))
    return rewrite(value) if isinstance(value, Expression) else value


def is_plain(value: Value) -> bool:
    if isinstance(value, dict | list):
        return all(map(is_plain, value.values() if isinstance(value, dict) else value))
    return value is not UNKNOWN and not isinstance(value, Expression)


def steps_read(value: Value) -> list[str]:
    return list(dict.fromkeys(part.step for part in parts(value) if isinstance(part, Attribute)))


def call(name: str, arguments: list[Value]) -> Value:
    """The result, as far as it can be told now. Raises BadValue."""
    if name in ("first", "max"):
        arguments = [argument for argument in arguments if argument is not None]
        if name == "first" and arguments and is_plain(arguments[0]):
            return arguments[0]
        if len(arguments) < 2:
            return arguments[0] if arguments else None
    if name == "pick":
        whole, *path = arguments
        while path and isinstance(whole, dict | list | None):
            whole = apply(name, [whole, path.pop(0)])
        arguments = [whole, *path]
        if not path:
            return whole
    return apply(name, arguments) if is_plain(arguments) else Call(name, arguments)


def simplified(value: Value) -> Value:
    """Raises BadValue."""
    return rewritten(value, lambda part: call(part.name, part.arguments) if isinstance(part, Call) else part)
