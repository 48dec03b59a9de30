"""The command that draws a template or a stack."""

import sys
from argparse import Namespace
from os.path import basename, realpath, splitext

from heat_like.cli.flags.graph import FORMATS
from heat_like.cli.flags.values import check_file_or_stack
from heat_like.cli.main import FAILURE
from heat_like.cli.saving import save
from heat_like.cli.terminal import tell
from heat_like.pictures import mermaid
from heat_like.pictures.dot import dot
from heat_like.pictures.graph import Graph, open_graphs
from heat_like.pictures.svg import svg
from heat_like.rpc.client import messages

_WRITERS = {"svg": svg, "dot": dot, "mermaid": mermaid.mermaid}


def draw(arguments: Namespace) -> int:
    _check_flags(arguments)
    depth = messages.EVERY_DEPTH if arguments.nested_depth is None else arguments.nested_depth
    graph = _of_file(arguments, depth) if arguments.stack is None else _of_stack(arguments, depth)
    if graph is None:
        return FAILURE
    language = arguments.format or _format_of(arguments.output or "")
    text = _WRITERS[language](graph)
    if language == "mermaid":
        _warn_of_size(graph, text)
    if arguments.output in (None, "-"):
        sys.stdout.write(text)
    else:
        save(arguments.output, text)
    return 0


def _check_flags(arguments: Namespace) -> None:
    if (arguments.template is None) == (arguments.stack is None):
        arguments.misuse("give either FILE or --stack")
    check_file_or_stack(arguments)
    if arguments.template and arguments.output and realpath(arguments.output) == realpath(arguments.template):
        arguments.misuse("--output would overwrite the template")
    if arguments.format is None and arguments.output not in (None, "-") and not _format_of(arguments.output):
        arguments.misuse(f"the name of --output tells no format: give -f {' or '.join(FORMATS)}")


def _format_of(path: str) -> str:
    suffix = splitext(path)[1].lower()
    return next((name for name, suffixes in FORMATS.items() if suffix in suffixes), "" if suffix else "svg")


def _of_file(arguments: Namespace, depth: int) -> Graph | None:
    from heat_like.cli.authoring.opening import open_template
    from heat_like.config import read_limits
    from heat_like.plan.tree.graph import template_graph

    opened = open_template(arguments.template, arguments, read_limits(arguments.config_file))
    return template_graph(opened.plan, basename(arguments.template), depth) if opened else None


def _of_stack(arguments: Namespace, depth: int) -> Graph:
    from heat_like.cli.session import connect

    with connect(arguments) as session:
        return session.client.show_graph(arguments.stack, depth)


def _warn_of_size(graph: Graph, text: str) -> None:
    edges = sum(len(node["needs"]) for one in open_graphs(graph) for node in one["resources"] or ())
    if edges > mermaid.MOST_EDGES or len(text) > mermaid.MOST_CHARACTERS:
        tell(
            f"warning: by default Mermaid draws no more than {mermaid.MOST_EDGES} edges and "
            f"{mermaid.MOST_CHARACTERS} characters, and this has {edges} and {len(text)}: try --nested-depth, or -f svg"
        )
