"""Function registries, and the parser that turns snippets into trees through them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from heat_like.template.evaluator.function import BadValue, Function
from heat_like.template.evaluator.nodes import ListNode, Literal, Malformed, MapNode, Node
from heat_like.template.loading.source import Where
from heat_like.template.problems import LimitExceeded, Problem


class FunctionRegistry(Mapping[str, type[Function]]):
    """The functions of one version. A name that it lacks is plain data, unless `refused` says why it is an error."""

    def __init__(self, functions: Mapping[str, type[Function]] = {}, refused: Mapping[str, str] = {}) -> None:
        self._functions = dict(functions)
        self.refused = {name: reason for name, reason in refused.items() if name not in functions}

    def adding(self, functions: Mapping[str, type[Function]]) -> FunctionRegistry:
        return FunctionRegistry({**self._functions, **functions}, self.refused)

    def refusing(self, reason: str, *names: str) -> FunctionRegistry:
        kept = {name: function for name, function in self._functions.items() if name not in names}
        return FunctionRegistry(kept, self.refused | dict.fromkeys(names, reason))

    def __getitem__(self, name: str) -> type[Function]:
        return self._functions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __len__(self) -> int:
        return len(self._functions)


class Parser:
    """Parses with one registry. `conditions` parses the places where only condition functions count."""

    def __init__(self, functions: FunctionRegistry, condition_functions: FunctionRegistry | None = None) -> None:
        self._functions = dict(functions)
        self._refused = functions.refused
        self.conditions: Parser = self
        if condition_functions is not None:
            others = dict.fromkeys([*functions, *functions.refused], "it cannot be used in a condition")
            self.conditions = Parser(FunctionRegistry(condition_functions, others | condition_functions.refused))

    def parse(self, snippet: Any, where: Where) -> Node:
        return self._parse(snippet, where) or Literal(snippet)

    def _parse(self, snippet: Any, where: Where) -> Node | None:
        """None for plain data, which then needs no nodes of its own."""
        if isinstance(snippet, dict):
            if len(snippet) == 1:
                (name,) = snippet
                if name in self._functions or name in self._refused:
                    return self._call(name, snippet[name], where.at(name))
            if calls := self._calls_in(snippet.items(), where):
                return MapNode({key: calls.get(key) or Literal(item) for key, item in snippet.items()})
        elif isinstance(snippet, list) and (calls := self._calls_in(enumerate(snippet), where)):
            return ListNode([calls.get(index) or Literal(item) for index, item in enumerate(snippet)])
        return None

    def _calls_in(self, items: Any, where: Where) -> dict[Any, Node]:
        calls = {}
        for key, item in items:
            if isinstance(item, (dict, list)) and (node := self._parse(item, where.at(key))):
                calls[key] = node
        return calls

    def _call(self, name: str, arguments: Any, where: Where) -> Node:
        if name in self._refused:
            problem = Problem(f"{name}: {self._refused[name]}", where, on_key=True)
        else:
            try:
                return self._functions[name].parse(self, name, arguments, where)
            except LimitExceeded as error:
                raise error.at(where, name) from None
            except BadValue as error:
                problem = error.problem(name, where, hidden=False)
        return Malformed(problem, Literal({name: arguments}))
