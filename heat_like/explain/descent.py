"""Follows the end of a path: into a snippet as far as that is written out, and then into its value."""

from collections.abc import Callable, Collection, Mapping
from copy import copy
from functools import partial
from typing import Any, NamedTuple

from heat_like.explain.leads import FAULTS, Lead, LeadAt
from heat_like.explain.paths import Cursor, Focus, dotted, picked
from heat_like.explain.snippets import Snippet, Tracer
from heat_like.secrecy import Secrecy
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import Function
from heat_like.template.evaluator.nodes import Literal, Node, items_of
from heat_like.template.loading.source import Where
from heat_like.template.problems import type_name


class Section(NamedTuple):
    """A part of a template that holds things with names. `words` are what users may call it, beside its `name`."""

    name: str
    words: tuple[str, ...]
    entries: Collection[str]
    enter: Callable[[str, Cursor], Lead]
    # Entries that are found by their names, but are not shown with the whole section.
    unlisted: Collection[str] = ()
    # Whether it is written as a list, so that an index may come before the name.
    is_list: bool = False


def into_snippet(cursor: Cursor, lead_at: LeadAt, tracer: Tracer, snippet: Snippet) -> Lead:
    """A function's name leads into its arguments, as in the path that an error gives."""
    focus: Focus = ()
    in_arguments = False
    while cursor and not snippet.is_secret:
        node, step = snippet.node, ""
        if isinstance(node, Function) and cursor.take(_names_of(node)):
            veil = bool(snippet.veil) or tracer.compares_a_secret(node)
            snippet, step, in_arguments = Snippet(node.arguments, node.where, veil), f".{node.name}", True
        elif (index := _take_written_index(cursor, node, in_arguments)) is not None:
            snippet, step = snippet.parts()[index], f"[{index}]"
        elif (key := _take(cursor, parts := tracer.present_parts(snippet))) is not None:
            snippet, focus = parts[key], (*focus, key)
        else:
            break
        if step:  # it is no part of the value so far
            lead_at, focus = partial(tracer.holder, "argument", lead_at(focus).name + step, snippet), ()
    return into_value(cursor, lead_at, focus)


def into_value(cursor: Cursor, lead_at: LeadAt, focus: Focus = ()) -> Lead:
    """The rest of the path is keys and indexes."""
    lead = lead_at(focus)
    if not cursor or lead.value is None:
        return lead
    try:
        value, secrecy = lead.value()
    except FAULTS:  # the explanation shows why
        return lead
    rest: Focus = ()
    while cursor:
        # To say which keys a secret has would tell something of it.
        if value is UNKNOWN or secrecy is True or lead.is_veiled:
            rest += cursor.take_all()
        elif (key := _take(cursor, value)) is None:
            raise cursor.lost(lead.name + dotted(rest), *_choices(value))
        else:
            (value, secrecy), rest = picked((value, secrecy), (key,)), (*rest, key)
    return lead_at(focus + rest)


def into_data(cursor: Cursor, name: str, value: Any, where: Where, tracer: Tracer, veil: Secrecy = False) -> Lead:
    """A part of a template in which nothing is evaluated."""
    snippet = Snippet(Literal(value), where, veil)
    return into_snippet(cursor, partial(tracer.holder, "field", name, snippet), tracer, snippet)


def into_entry(cursor: Cursor, name: str, where: Where, entries: Mapping[str, Callable[[Cursor], Lead]]) -> Lead:
    """One of several things with names; with no more of the path, all of them."""
    if cursor:
        return entries[cursor.expect(entries, name)](cursor)
    return Lead("section", name, where, sources=lambda: [enter(Cursor("")) for enter in entries.values()])


def _names_of(node: Node) -> set[str]:
    return {node.name, node.name.removeprefix("Fn::")} if isinstance(node, Function) else set()


def _take_written_index(cursor: Cursor, node: Node, in_arguments: bool) -> int | None:
    """Among arguments, and before a function's name, an index also counts the items that a condition leaves out."""
    items, ahead = items_of(node) or [], copy(cursor)
    if (index := ahead.take_index(len(items))) is None or not (in_arguments or ahead.peek(_names_of(items[index]))):
        return None
    return cursor.take_index(len(items))


def _take(cursor: Cursor, container: Any) -> Any:
    if isinstance(container, dict):
        return cursor.take(container)
    return cursor.take_index(len(container)) if isinstance(container, list) else None


def _choices(value: Any) -> tuple[list[str], str]:
    if isinstance(value, dict) and value:
        return list(value), ""
    return [], f"It is {type_name(value)}{f' of {len(value)}' if isinstance(value, list | dict) else ''}."
