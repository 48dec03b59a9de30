"""Writes a graph in Graphviz's language."""

from heat_like.pictures.graph import Graph
from heat_like.pictures.outline import Entry, blocks, outline
from heat_like.pictures.states import STATES, state_of

_HEAD = """\
digraph stack {
  graph [rankdir=LR, compound=true, style=rounded, color="#8791a0"];
  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica, fontsize=11];
  edge [color="#78828f"];"""


def dot(graph: Graph) -> str:
    """An open stack is a cluster. Its own resource is a node in it, which stands for its title and takes its edges."""
    entries = outline(graph, _escaped)
    edges = [f"  {_edge(needed, entry)}" for entry in entries for needed in entry.needs]
    return "\n".join([_HEAD, *blocks(entries, _statements, "}"), *edges, "}\n"])


def _statements(entry: Entry) -> list[str]:
    # A label's entities are decoded.
    label = r"\n".join(_escaped(line).replace("&", "&amp;") for line in entry.lines)
    attributes = [f'label="{label}"']
    if colours := STATES.get(state_of(entry.node["resource_status"])):
        attributes += [f'color="{colours.line}"', f'fillcolor="{colours.fill}"']
    if not entry.node["is_certain"]:
        attributes.append('style="rounded,filled,dashed"')
    if entry.node["nested_stack"]:
        attributes.append("shape=folder")
    statement = f'"{entry.id}" [{", ".join(attributes)}];'
    return [f'subgraph "cluster_{entry.id}" {{', statement] if entry.is_open else [statement]


def _edge(needed: Entry, dependent: Entry) -> str:
    ends = [f'{key}="cluster_{end.id}"' for key, end in (("ltail", needed), ("lhead", dependent)) if end.is_open]
    return f'"{needed.id}" -> "{dependent.id}"' + (f" [{', '.join(ends)}];" if ends else ";")


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')
