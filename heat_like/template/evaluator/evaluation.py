"""One evaluation of a tree, and the unknown values that it can meet."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

from heat_like.secrecy import Secrecy, within
from heat_like.template.evaluator.nodes import ListNode, Literal, MapNode, Node, Unknown, walk
from heat_like.template.problems import LimitExceeded, Problem, TemplateError

if TYPE_CHECKING:
    from heat_like.template.scope import Scope


class _UnknownValue:
    def __repr__(self) -> str:
        return "UNKNOWN"

    def __reduce__(self) -> str:
        """A copy or a pickle of it is the same object."""
        return "UNKNOWN"


UNKNOWN: Any = _UnknownValue()


class Resources(Protocol):
    """The running resources of one stack. Each answer is a value, and whether it is hidden."""

    def reference(self, name: str) -> tuple[Any, bool]: ...

    def attribute(self, name: str, path: list[Any]) -> tuple[Any, bool]:
        """What `path` leads to from an attribute's name; all attributes if it is empty."""


class Evaluation:
    """Counts the hidden and unknown values read, so that a call can tell whether its arguments held any.

    Without `resources`, everything that a resource would tell is unknown.
    """

    __slots__ = ("hidden_reads", "resources", "scope", "unknown_reads")

    def __init__(self, scope: Scope, resources: Resources | None = None) -> None:
        self.scope = scope
        self.resources = resources
        self.hidden_reads = 0
        self.unknown_reads = 0

    def unknown(self) -> Any:
        self.unknown_reads += 1
        return UNKNOWN

    def read(self, value: Any, hidden: bool) -> Any:
        self.hidden_reads += hidden
        return self.unknown() if value is UNKNOWN else value


def resolve(node: Node, scope: Scope, resources: Resources | None = None) -> tuple[Any, Secrecy]:
    """The value of a tree, and which parts of it are hidden."""
    if type(node) is Literal:
        return node.value, node.secrecy
    try:
        with scope.budget as budget:
            value, secrecy = node.evaluate_marked(Evaluation(scope, resources))
            if value is not UNKNOWN:
                budget.keep(value, None)
            return value, secrecy
    except LimitExceeded as error:
        raise error.at(next(filter(None, (getattr(part, "where", None) for part in walk(node))), None)) from None
    except RecursionError:
        raise TemplateError(Problem("a value is nested too deeply to evaluate")) from None


def holds_unknown(value: Any) -> bool:
    if isinstance(value, dict):
        value = value.values()
    elif not isinstance(value, list):
        return value is UNKNOWN
    for item in value:  # noqa: SIM110  a generator takes twice as long
        if type(item) is not str and holds_unknown(item):
            return True
    return False


def as_node(value: Any, secrecy: Secrecy = False) -> Node:
    """The tree of a result. Results are data, so nothing in them is taken for a function."""
    if value is UNKNOWN:
        return Unknown()
    if not holds_unknown(value):
        return Literal(value, secrecy)
    if isinstance(value, list):
        return ListNode([as_node(item, bool(secrecy)) for item in value])
    return MapNode({key: as_node(item, within(secrecy, key)) for key, item in value.items()})
