"""The base of all template functions. It deals with argument types, hidden values and unknown values for them."""

from __future__ import annotations

import inspect
import json
import typing
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

from heat_like.errors import suggest
from heat_like.secrecy import MASK
from heat_like.template.evaluator.evaluation import UNKNOWN, Evaluation
from heat_like.template.evaluator.nodes import Failed, Literal, Node, entries_of, items_of
from heat_like.template.evaluator.simulating import current_simulation
from heat_like.template.loading.source import Where
from heat_like.template.problems import INVALID, TYPE_NAMES, LimitExceeded, Problem, TemplateError, type_name

if TYPE_CHECKING:
    from heat_like.template.evaluator.parser import Parser
    from heat_like.template.scope import Scope


class BadValue(Exception):
    """A value that cannot be used. Each `{}` of the message shows one of `values`, unless they are hidden.

    `near` lists the names of which the first value may be a misspelling.
    """

    def __init__(self, message: str, *values: Any, near: Iterable[str] = (), kind: str = INVALID) -> None:
        super().__init__(message)
        self.message, self.values, self.near, self.kind = message, values, near, kind

    def describe(self, hidden: bool) -> str:
        if not self.values:
            return self.message
        return self.message.format(*(MASK if hidden else _quoted(value) for value in self.values))

    def problem(self, subject: str, where: Where | None, hidden: bool) -> Problem:
        hint = suggest(self.values[0], self.near) if self.near and not hidden else ""
        rule = "" if self.near == () else "unknown-name"
        return Problem(f"{subject}: {self.describe(hidden)}", where, self.kind, hint, rule=rule)


def _quoted(value: Any) -> str:
    text = str(value) if isinstance(value, Exception) else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 300 else f"{text[:300]}..."


class Function(Node):
    """A call such as `{name: arguments}`. A subclass defines `apply`, whose signature says what it takes.

    Positional parameters take a list, keyword-only ones a map, and a single positional-only one takes the arguments
    whole. Values are checked against the annotations. `apply` must not change its arguments. They are within the
    limits; a function whose result can be far larger asks `current_budget().allow` before it builds it.
    """

    __slots__ = ("arguments", "name", "where")

    apply: Callable[..., Any]
    # For a plug-in: the versions that gain the function, as patterns.
    versions: ClassVar[tuple[str, ...]] = ("*",)
    # False for a function whose result can differ between calls: the static pass then leaves it alone.
    is_pure: ClassVar[bool] = True
    # Whether arguments of the wrong form refuse the template, or fail only when evaluated. Heat's choice varies.
    checks_form_early: ClassVar[bool] = True
    # The arguments whose type is checked early too, if they are written as data.
    typed_early: ClassVar[tuple[str, ...]] = ()
    # False for a look-up that takes only names and keys: their size then needs no measuring.
    walks_arguments: ClassVar[bool] = True

    def __init__(self, name: str, arguments: Node, where: Where) -> None:
        self.name = name
        self.arguments = arguments
        self.where = where

    @classmethod
    def parse(cls, parser: Parser, name: str, snippet: Any, where: Where) -> Node:
        """The node of one call. Raising BadValue marks the call as malformed."""
        call = cls(name, parser.parse(snippet, where), where)
        call.check()
        return call

    def check(self) -> None:
        """Raise BadValue if the arguments, as written, can never be right."""
        signature = _signature(type(self))
        if self.checks_form_early and (form := form_of(self.arguments)) is not UNKNOWN:
            signature.check_form(form)
        if self.typed_early:
            in_order = zip(signature.accepted, items_of(self.arguments) or (), strict=False)
            for name, node in (entries_of(self.arguments) or dict(in_order)).items():
                if name in self.typed_early and (form := form_of(node)) is not UNKNOWN:
                    signature.check_type(name, form)

    def could_be_meant(self) -> bool:
        """Whether all arguments that are written as data have their form and type. Else it may be data itself."""
        signature, names = _signature(type(self)), self.argument_names()
        if signature.takes is list:
            items = enumerate(items_of(self.arguments) or ())
            written = [(names[min(index, len(names) - 1)], node) for index, node in items if names]
        elif signature.takes is dict:
            written = list((entries_of(self.arguments) or {}).items())
        else:
            written = [(name, self.arguments) for name in names]
        try:
            if (form := form_of(self.arguments)) is not UNKNOWN:
                signature.check_form(form)
            for name, node in written:
                if (form := form_of(node)) is not UNKNOWN:
                    signature.check_type(name, form)
        except BadValue:
            return False
        return True

    @classmethod
    def argument_names(cls) -> list[str]:
        return list(_signature(cls).accepted)

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        """Override this in place of `apply` to read the scope or the resources."""
        return _signature(type(self)).call(self.apply, arguments)

    def can_fold(self) -> bool:
        return self.is_pure

    def with_arguments(self, arguments: Node) -> Self:
        return self if arguments is self.arguments else type(self)(self.name, arguments, self.where)

    def fold(self, scope: Scope) -> Node:
        scope.budget.tick()
        call = self.with_arguments(self.arguments.fold(scope))
        if type(call.arguments) is not Literal or not call.can_fold():
            return call
        try:
            value, secrecy = call.evaluate_marked(Evaluation(scope))
        except LimitExceeded:
            raise
        except TemplateError as error:
            return Failed(error.problems[0], call)
        return call if value is UNKNOWN else Literal(value, secrecy)

    def evaluate(self, evaluation: Evaluation) -> Any:
        hidden_before, unknown_before = evaluation.hidden_reads, evaluation.unknown_reads
        arguments = self.arguments.evaluate(evaluation)
        if evaluation.unknown_reads != unknown_before:
            return UNKNOWN
        budget = evaluation.scope.budget
        try:
            budget.tick()
            if self.walks_arguments:
                budget.measure(arguments)
            simulation = current_simulation()
            value = simulation.call(self, arguments, evaluation) if simulation else self.call(arguments, evaluation)
            if value is not UNKNOWN:
                budget.measure(value)
            return value
        except BadValue as error:
            fault = error
        except LimitExceeded as error:
            raise error.at(self.where, self.name) from None
        except (TemplateError, RecursionError):
            raise
        except Exception as error:  # a plug-in's bug must not take more than this value with it
            fault = BadValue(f"{type(error).__name__}: {{}}", error)
        raise TemplateError(fault.problem(self.name, self.where, evaluation.hidden_reads != hidden_before))

    def children(self) -> Iterable[Node]:
        return (self.arguments,)

    def render(self) -> Any:
        return {self.name: self.arguments.render()}


@dataclass(frozen=True)
class _Signature:
    takes: type  # list, dict, or object for the arguments whole
    accepted: dict[str, tuple[type, ...]]
    required: list[str]
    open_ended: bool

    def check_form(self, arguments: Any) -> None:
        if self.takes is object:
            return
        if not isinstance(arguments, self.takes):
            raise BadValue(f"it takes {self._usage()}, not {type_name(arguments)}")
        if isinstance(arguments, dict):
            for key in arguments:
                if key not in self.accepted and not self.open_ended:
                    raise BadValue(
                        f"it has no argument {{}}; it has: {', '.join(self.accepted)}", key, near=self.accepted
                    )
            if missing := [key for key in self.required if key not in arguments]:
                raise BadValue(f"it needs {' and '.join(missing)}")
        elif isinstance(arguments, list):
            count = len(arguments)
            if count < len(self.required) or (count > len(self.accepted) and not self.open_ended):
                raise BadValue(f"it takes {self._usage()}, not a list of {count}")

    def check_type(self, name: str, value: Any) -> None:
        accepted = self.accepted.get(name, (object,))
        if type(value) not in accepted and object not in accepted:
            wanted = " or ".join(TYPE_NAMES[kind] for kind in accepted)
            raise BadValue(f"{name.replace('_', ' ')} must be {wanted}, not {type_name(value)}")

    def call(self, apply: Callable[..., Any], arguments: Any) -> Any:
        self.check_form(arguments)
        if self.takes is dict:
            for name, value in arguments.items():
                self.check_type(name, value)
            return apply(**{name: value for name, value in arguments.items() if name in self.accepted})
        values = arguments if self.takes is list else [arguments]
        names = list(self.accepted)
        for index, value in enumerate(values):
            self.check_type(names[min(index, len(names) - 1)], value)
        return apply(*values)

    def _usage(self) -> str:
        names = ", ".join(self.accepted).replace("_", " ") + (", ..." if self.open_ended and self.takes is list else "")
        return f"a list [{names}]" if self.takes is list else f"a map with {names}"


@cache
def _read_signature(function: Any) -> _Signature:
    if not hasattr(function, "apply"):
        return _Signature(object, {}, [], False)
    hints = typing.get_type_hints(function.apply)
    parameters = list(inspect.signature(function.apply).parameters.values())[1:]
    kinds = {parameter.kind for parameter in parameters}
    named = [parameter for parameter in parameters if parameter.kind is not parameter.VAR_KEYWORD]
    takes: type = list
    if inspect.Parameter.POSITIONAL_ONLY in kinds:
        takes = object
    elif inspect.Parameter.KEYWORD_ONLY in kinds:
        takes = dict
    return _Signature(
        takes,
        {parameter.name: _accepted_types(hints.get(parameter.name, Any)) for parameter in named},
        [p.name for p in named if p.default is p.empty and p.kind is not p.VAR_POSITIONAL],
        bool(kinds & {inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD}),
    )


_signature: Callable[[type], _Signature] = _read_signature


def _accepted_types(hint: Any) -> tuple[type, ...]:
    is_union = typing.get_origin(hint) not in (None, list, dict)
    kinds = [typing.get_origin(kind) or kind for kind in (typing.get_args(hint) if is_union else [hint])]
    if float in kinds and int not in kinds:
        kinds.append(int)
    return tuple(kind if kind in TYPE_NAMES else object for kind in kinds)


def form_of(node: Node) -> Any:
    """A value of the type and length that `node` is written with; UNKNOWN for a call."""
    if isinstance(node, Literal):
        return node.value
    written = items_of(node)
    return written if written is not None else entries_of(node) or UNKNOWN
