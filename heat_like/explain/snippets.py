"""Traces the parts of a snippet. Each value is what the evaluator gives for that part alone."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple

from heat_like.explain.leads import DATA, FAULTS, Lead
from heat_like.explain.paths import Focus, Found, dotted, key_in, may_reach, picked, relative
from heat_like.secrecy import Secrecy, joined, within
from heat_like.template.evaluator.evaluation import holds_unknown
from heat_like.template.evaluator.function import Function
from heat_like.template.evaluator.nodes import ListNode, Literal, MapNode, Node, entries_of, items_of
from heat_like.template.loading.source import Where


class Snippet(NamedTuple):
    """`veil` has the parts that are secrets for what they are used as."""

    node: Node
    where: Where
    veil: Secrecy = False

    @property
    def is_secret(self) -> bool:
        """As a whole, so that not even its keys or its length may be told."""
        return self.veil is True or (type(self.node) is Literal and self.node.secrecy is True)

    def parts(self) -> dict[Any, Snippet]:
        """The entries or the items, as they are written."""
        found: dict[Any, Node] = entries_of(self.node) or dict(enumerate(items_of(self.node) or ()))
        return {key: Snippet(node, self.where.at(key), within(self.veil, str(key))) for key, node in found.items()}


def arguments_of(call: Function) -> Snippet:
    return Snippet(call.arguments, call.where)


class Tracer:
    """A language says how to evaluate, and what its functions read."""

    # The functions whose arguments are only names.
    lookups: ClassVar[tuple[type[Function], ...]]

    def __init__(self) -> None:
        self._values: dict[Node, Found] = {}

    def compute(self, node: Node) -> Found:
        raise NotImplementedError

    def reads(self, call: Function, focus: Focus) -> list[Lead]:
        """What a call reads, beside its arguments."""
        raise NotImplementedError

    def is_omitted(self, node: Node) -> bool:
        return False

    def compares_a_secret(self, call: Function) -> bool:
        """What a secret is compared with would give it away."""
        return False

    def evaluate(self, node: Node) -> Found:
        if type(node) is Literal:
            return node.value, node.secrecy
        if node not in self._values:
            self._values[node] = self.compute(node)
        return self._values[node]

    def holder(
        self, kind: str, name: str, snippet: Snippet, focus: Focus, whole: Callable[[], Found] | None = None
    ) -> Lead:
        """Something that has a name and a snippet. `whole` gives its value, if that is more than the snippet's."""
        part, rest = self.narrowed(snippet, focus)

        def value() -> Found:
            found, secrecy = picked(whole(), focus) if whole else picked(self.evaluate(part.node), rest)
            return found, joined(secrecy, picked((None, part.veil), rest)[1])

        name += dotted(focus)
        if rest and not isinstance(part.node, Function):
            return Lead(kind, name, part.where, value, note="" if part.is_secret else "not written there")
        return Lead(kind, name, part.where, value, lambda: self.sources(part, rest), key=(kind, name))

    def lead(self, snippet: Snippet, focus: Focus, role: str = "") -> Lead:
        """The part in focus of a snippet without a name."""
        part, rest = self.narrowed(snippet, () if snippet.is_secret else focus)
        if isinstance(part.node, Function):
            return self.call(part.node, () if part.veil else rest).as_role(role).veiled(bool(part.veil))

        def value() -> Found:
            found, secrecy = self.evaluate(part.node)
            return found, joined(secrecy, part.veil)

        return Lead(DATA, "", part.where, value, lambda: self._inside(part), role=role)

    def call(self, call: Function, focus: Focus) -> Lead:
        """At a dead end it has the whole value, which shows why."""
        with suppress(*FAULTS):
            focus = focus if focus and may_reach(self.evaluate(call), focus) else ()
        lead = Lead("function", call.name, call.where, lambda: picked(self.evaluate(call), focus), part=focus)
        lead.sources = lambda: self.call_sources(call, focus)
        if type(call.arguments) is Literal:
            lead.arguments, lead.has_only_names = self.evaluate(call.arguments), isinstance(call, self.lookups)
        return lead.veiled(self.compares_a_secret(call))

    def call_sources(self, call: Function, focus: Focus) -> list[Lead]:
        return self.sources(arguments_of(call), ()) + self.reads(call, focus)

    def sources(self, snippet: Snippet, focus: Focus) -> list[Lead]:
        return [self.lead(snippet, focus)] if isinstance(snippet.node, Function) else self._inside(snippet)

    def narrowed(self, snippet: Snippet, focus: Focus) -> tuple[Snippet, Focus]:
        """As much of the way as is written out, and the rest of it."""
        while focus and (key := key_in(parts := self.present_parts(snippet), focus[0])) is not None:
            snippet, focus = parts[key], focus[1:]
        return snippet, focus

    def present_parts(self, snippet: Snippet) -> Any:
        """A map or a list. Indexes count in the value, so a list is without the items that a condition leaves out."""
        if entries_of(snippet.node) is not None:
            return snippet.parts()
        return [part for part in snippet.parts().values() if not self.is_omitted(part.node)]

    def named_by(self, call: Function, focus: Focus) -> tuple[Any, ...]:
        """The arguments of a look-up and then the focus, as far as they are known and may be shown."""
        names: list[Any] = []
        with suppress(*FAULTS):
            items = items_of(call.arguments)
            for node in [call.arguments] if items is None else items:
                value, secrecy = self.evaluate(node)
                if secrecy or holds_unknown(value):
                    return tuple(names)
                names += value if items is None and isinstance(value, list) else [value]
            return (*names, *focus)
        return tuple(names)

    def _inside(self, snippet: Snippet) -> list[Lead]:
        if not isinstance(snippet.node, MapNode | ListNode):
            return []
        return [self.lead(part, (), relative(path)) for path, part in _leaves(snippet)]


def _leaves(snippet: Snippet) -> Iterator[tuple[Focus, Snippet]]:
    """The calls and the plain data in a list or a map, at any depth."""
    pending: list[tuple[Focus, Snippet]] = [((), snippet)]
    while pending:
        path, part = pending.pop()
        if isinstance(part.node, MapNode | ListNode):
            pending += reversed([((*path, key), inner) for key, inner in part.parts().items()])
        else:
            yield path, part
