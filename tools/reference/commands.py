"""The reference of commands, from the parser. It uses none of argparse's formatting, which varies with Python."""

import argparse
from argparse import Action, ArgumentParser
from collections.abc import Iterator

from heat_like.cli.arguments import build_parser
from heat_like.cli.completion import declare_all
from heat_like.cli.flags.shared import add_common, add_format, add_list_format
from tools.reference.markdown import code, codes, link_to, paragraph, prose, sentences, table

Row = tuple[str, str]


def pages() -> dict[str, Iterator[str]]:
    return {"commands.md": _page()}


def _page() -> Iterator[str]:
    declare_all(root := build_parser())
    commands, shared = list(_walk(root)), _shared_flags()
    yield "# Commands"
    yield "[Command line](../command-line.md) says what all commands have in common."
    leaves = [(name, parser) for name, parser in commands if not _subcommands(parser)]
    yield table(["Command", "Does"], [[link_to(name), prose(parser.description, name)] for name, parser in leaves])
    for title, rows in shared.items():
        yield f"## {title}"
        yield table(["Flag", "Meaning"], rows)
    for name, parser in commands:
        yield from _section(name, parser, shared)


def _shared_flags() -> dict[str, list[Row]]:
    """Those that are listed once, and not under each command that takes them."""
    everywhere, remote, formatted = (ArgumentParser(add_help=False, conflict_handler="resolve") for _ in range(3))
    add_common(everywhere, with_server=False)
    add_common(remote)
    add_list_format(formatted)
    add_format(formatted)
    return {
        "Flags of every command": _rows(everywhere),
        "Server flags": [row for row in _rows(remote) if row not in _rows(everywhere)],
        "Output flags": [row for row in _rows(formatted) if "--format" not in row[0]],
    }


def _subcommands(parser: ArgumentParser) -> dict[str, ArgumentParser]:
    return next((action.choices for action in parser._actions if isinstance(action, argparse._SubParsersAction)), {})


def _walk(parser: ArgumentParser, name: str = "") -> Iterator[tuple[str, ArgumentParser]]:
    yield name or parser.prog, parser
    for word, command in _subcommands(parser).items():
        yield from _walk(command, f"{name} {word}".lstrip())


def _section(name: str, parser: ArgumentParser, shared: dict[str, list[Row]]) -> Iterator[str]:
    rows = _rows(parser)
    own = [row for row in rows if not any(row in listed for listed in shared.values())]
    if _subcommands(parser) and not own:
        return
    needed = [_usage(action) for action in _arguments(parser) if action.required or not action.option_strings]
    _, *optional = shared
    also = [link_to(title.lower()).replace("`", "") for title in optional if set(rows) & set(shared[title])]
    yield f"## {name}"
    yield code(" ".join([parser.prog, *needed, *["COMMAND"] * bool(_subcommands(parser))]))
    text = prose(parser.description, name)
    yield paragraph(f"{text[0].upper()}{text[1:].rstrip('.')}.")
    if own:
        yield table(["Argument", "Meaning"], own)
    if also and not _subcommands(parser):
        yield f"It also takes the {' and the '.join(also)}."


def _arguments(parser: ArgumentParser) -> list[Action]:
    unlisted = (argparse._HelpAction, argparse._SubParsersAction)
    return [one for one in parser._actions if not isinstance(one, unlisted) and one.help != argparse.SUPPRESS]


def _rows(parser: ArgumentParser) -> list[Row]:
    actions = sorted(_arguments(parser), key=lambda action: bool(action.option_strings))
    return [(_spelling(action), _meaning(action, f"{_spelling(action)} of {parser.prog}")) for action in actions]


def _meaning(action: Action, subject: str) -> str:
    text = prose(action.help and action.help % vars(action), subject)
    is_repeated = isinstance(action, argparse._AppendAction) and "repeat" not in text
    return f"{text}; may be repeated" if is_repeated else text


def _spelling(action: Action) -> str:
    return codes([*action.option_strings[:-1], _usage(action)]) if action.option_strings else code(_name(action))


def _name(action: Action) -> str:
    return str(action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper()))


def _usage(action: Action) -> str:
    form = {0: "", "?": "[{}]", "*": "[{}...]", "+": "{}..."}.get(action.nargs, "{}")
    return sentences(*action.option_strings[-1:], form.format(_name(action)))
