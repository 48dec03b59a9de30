"""Writes a graph as a flowchart of Mermaid."""

import re

from heat_like.pictures.graph import Graph
from heat_like.pictures.outline import Entry, blocks, outline
from heat_like.pictures.states import STATES, state_of

# Mermaid refuses a larger chart, unless the page that shows it has raised its limits.
MOST_EDGES, MOST_CHARACTERS = 500, 50_000
# Labels are read as Markdown, HTML, formulas, icons and statements. These are sure to be none of them.
_PLAIN = re.compile(r"(?!www\.)[^\W_]+((::|[-_./])[^\W_]+)*( \(\d+\))?")
# These count even when written as entities, unless a space of no width splits them.
_STILL_READ = re.compile(r"\$(?=\$)|:(?=fa-)|\\(?=n)|ﬂ(?=°)|¶(?=ß)")


def mermaid(graph: Graph) -> str:
    # With the prefix, no id is a keyword.
    entries = outline(graph, lambda path: "r_" + re.sub("[^A-Za-z0-9]", "_", path))
    lines = ["flowchart LR", *blocks(entries, _statement, "end")]
    lines += [f"  {needed.id} --> {entry.id}" for entry in entries for needed in entry.needs]
    by_state: dict[str, list[str]] = {}
    for entry in entries:
        state = state_of(entry.node["resource_status"]) if entry.node["is_certain"] else "uncertain"
        by_state.setdefault(state, []).append(entry.id)
    for state in filter(None, by_state):
        colours = STATES.get(state)
        style = f"fill:{colours.fill},stroke:{colours.line},color:#1c2330" if colours else "stroke-dasharray:5 4"
        lines += [f"  classDef {state} {style}", f"  class {','.join(by_state[state])} {state}"]
    return "\n".join([*lines, ""])


def _statement(entry: Entry) -> list[str]:
    lines = entry.lines
    if not all(map(_PLAIN.fullmatch, lines)):
        lines = list(map(_escaped, lines))
    if entry.is_open:  # a title has room for one line
        return [f'subgraph {entry.id}["{" · ".join(lines)}"]']
    label = "<br>".join(lines) or " "
    return [f'{entry.id}[["{label}"]]' if entry.node["nested_stack"] else f'{entry.id}("{label}")']


def _escaped(text: str) -> str:
    split = _STILL_READ.sub(lambda match: f"{match[0]}\u200b", text)
    return re.sub(r"[\W_]", lambda match: f"#{ord(match[0])};", split)
