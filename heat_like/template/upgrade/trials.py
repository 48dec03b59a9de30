"""Evaluates a value with stand-ins for all that a stack would supply: parameters, verdicts and resources."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from heat_like.template.evaluator.evaluation import holds_unknown, resolve
from heat_like.template.evaluator.nodes import OMITTED, Node
from heat_like.template.inputs.cloud import Cloud
from heat_like.template.inputs.parameters import Parameter
from heat_like.template.limits.budget import Budget
from heat_like.template.loading.source import Where
from heat_like.template.problems import LimitExceeded, TemplateError
from heat_like.template.scope import Bindings, Identity, Scope, Surroundings
from heat_like.template.template import Template
from heat_like.template.upgrade.call import is_text_attribute
from heat_like.template.upgrade.supplied import SUPPLIED

FAILS: Any = object()

# What a stack would supply: its kind, as messages say it, and its name.
Symbol = tuple[str, str]

_CONDITION = "the condition"
_MOST_COMBINATIONS = 100
_SHORTEST_LIST, _LONGEST_LIST = 8, 256
_ZONES = [f"<zone {number}>" for number in range(_SHORTEST_LIST)]
_LIKE_OTHER_TYPES = ("1", "true")
_IDENTITY = Identity("<stack name>", "<stack id>", "<project>")
_FACADE = {"metadata": {"<metadata>": 1}, "update_policy": {"<update policy>": 1}, "deletion_policy": "Retain"}


@dataclass
class Trial:
    """One choice among the candidates for each symbol. `usual` is that for a symbol that `choices` lacks.

    `words` are the texts that could matter as values or keys. `met` gets the number of each symbol's candidates.
    """

    words: list[str]
    usual: int = 0
    choices: dict[Symbol, int] = field(default_factory=dict)
    met: dict[Symbol, int] = field(default_factory=dict)

    def choose(self, symbol: Symbol, candidates: list[Any]) -> Any:
        self.met[symbol] = len(candidates)
        return candidates[self.choices.get(symbol, self.usual) % len(candidates)]


def trials_with(words: list[str]) -> Iterator[Trial]:
    """Every candidate of every symbol that is met, and then combinations, those of conditions first."""
    usual, most, first = 0, 1, Trial(words)
    while usual < most:
        yield (trial := Trial(words, usual) if usual else first)
        usual, most = usual + 1, max(most, *trial.met.values(), 0)
    pending, trial = deque[Trial](), first
    for _ in range(_MOST_COMBINATIONS if len(first.met) > 1 or any(kind == _CONDITION for kind, _ in first.met) else 0):
        # Only what is met after the last choice varies, so that no combination comes twice.
        met = list(trial.met)
        start = max((met.index(symbol) + 1 for symbol in trial.choices if symbol in trial.met), default=0)
        for symbol in met[start : start + _MOST_COMBINATIONS]:
            for choice in range(1, trial.met[symbol]):
                varied = Trial(words, 0, trial.choices | {symbol: choice})
                (pending.appendleft if symbol[0] == _CONDITION else pending.append)(varied)
        if not pending:
            return
        yield (trial := pending.popleft())


class _AnyCloud(Cloud):
    def availability_zones(self, region: str) -> Any:
        return _ZONES


class TrialScope(Scope):
    """`given` declares the parameters that a user can give. Any other keeps its default."""

    def __init__(self, template: Template, given: Mapping[str, Parameter], like: Surroundings, provider: str) -> None:
        bindings = Bindings(hidden=frozenset(name for name, one in given.items() if one.hidden), facade=_FACADE)
        super().__init__(template, bindings, _IDENTITY, replace(like, cloud=_AnyCloud(provider)))
        self.parameters = _Parameters(self, given)  # type: ignore[assignment]
        self.trial = Trial([])
        self.last_fault = ""
        self._read: set[str] = set()

    def outcome(self, node: Node, trial: Trial, is_condition: bool, where: Where) -> Any:
        """Its value, with whether that is left out and the resources that it needs; or FAILS."""
        self.trial, self._read, self.budget = trial, set(), Budget(self.surroundings.limits)
        self.last_fault = ""
        try:
            with self.budget:
                folded = node.fold(self)
                value = self.decide(node, where) if is_condition else resolve(folded, self, self)[0]
        except LimitExceeded:
            raise
        except TemplateError as error:
            self.last_fault = error.problems[0].message
            return FAILS
        return FAILS if holds_unknown(value) else [value, folded is OMITTED, sorted(self._read)]

    def decide_named(self, name: str, where: Where) -> bool | None:
        """Conditions are compared on their own, so here each can go either way."""
        return bool(self.trial.choose((_CONDITION, name), [True, False]))

    def has_resource(self, name: str) -> bool | None:
        return name in self.definitions.resources

    def reference(self, name: str) -> tuple[Any, bool]:
        self._read.add(name)
        return f"<id of {name}>", False

    def attribute(self, name: str, path: list[Any]) -> tuple[Any, bool]:
        self._read.add(name)
        dotted = ".".join(map(str, [name, *path]))
        candidates = [*_texts(dotted, self.trial.words), *_collections(dotted, self.trial.words), None]
        if not (path and is_text_attribute(str(path[-1]))):
            candidates.append(7)
        return self.trial.choose(("the attribute", dotted), candidates), False


class _Parameters(Mapping[str, Any]):
    """Each version converts the same given value for itself."""

    def __init__(self, scope: TrialScope, given: Mapping[str, Parameter]) -> None:
        self._scope, self._given, self._own = scope, given, scope.template.parameters

    def __getitem__(self, name: str) -> Any:
        trial = self._scope.trial
        if name in SUPPLIED and name not in self._given:
            is_text = SUPPLIED[name] == "string"
            return trial.choose(("the parameter", name), [f"<{name}>", *trial.words]) if is_text else _ZONES
        if name not in self._own:
            return self._scope.pseudo_parameters[name]
        own = self._own[name]
        if name not in self._given:
            return own.convert(own.default)
        value = trial.choose(("the parameter", name), _candidates(self._given[name], trial.words))
        return own.convert(own.default if value is None else value)

    def __contains__(self, name: object) -> bool:
        return name in self._own or name in self._scope.pseudo_parameters

    def __iter__(self) -> Iterator[str]:
        return iter(())  # it is asked only for the hints of errors, which nobody sees

    def __len__(self) -> int:
        return 0


def _candidates(parameter: Parameter, words: list[str]) -> list[Any]:
    """None stands for the default."""
    name, found = parameter.name, list[Any]()
    listed = [one.summary()["AllowedValues"] for one in parameter.constraints if "AllowedValues" in one.summary()]
    if listed and listed[0] and parameter.kind != "comma_delimited_list":
        return list(listed[0])
    if parameter.kind == "string":
        found = [*_texts(name, words), "", f'["<{name} as JSON>"]', *words, *_LIKE_OTHER_TYPES]
    elif parameter.kind == "number":
        found = [1, 0, 7, 2.5, *_numbers(words)]
    elif parameter.kind == "boolean":
        found = [True, False]
    else:
        items, empty, entries = _collections(name, words)
        found = [items, empty, items[:1], *([entries] if parameter.kind == "json" else [])]
    return found if parameter.default is None else [*found, None]


def _numbers(words: list[str]) -> list[int]:
    return [int(word) for word in words if word.isascii() and word.isdigit() and len(word) < 9]


def _length(words: list[str]) -> int:
    """That of a list with an item for each word that could be an index."""
    return max([_SHORTEST_LIST, *(number + 1 for number in _numbers(words) if number < _LONGEST_LIST)])


def _texts(name: str, words: list[str]) -> list[str]:
    """The second has pieces, whichever word is the delimiter."""
    delimiters = words[:4] * _length(words)
    return [f"<{name}>", "".join(f"<{name} {place}>{word}" for place, word in enumerate(delimiters))]


def _collections(name: str, words: list[str]) -> list[Any]:
    return [
        [f"<{name} {place}>" for place in range(_length(words))],
        [],
        {word: f"<{name} {word}>" for word in words if not word.isdigit()},
    ]
