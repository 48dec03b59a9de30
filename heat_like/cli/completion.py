"""Writes a shell's completion script."""

import argparse
from argparse import ArgumentParser

import shtab

from heat_like.cli.flags.shared import Parser, add_common


def completion_script(root: ArgumentParser, shell: str) -> str:
    _declare_all(root)
    return str(shtab.complete(root, shell))


def _declare_all(parser: ArgumentParser) -> None:
    """A group would wait with its commands until it is used."""
    if isinstance(parser, Parser) and (declare := parser.declare_commands):
        parser.declare_commands = None
        add_common(parser)
        declare(parser.add_subparsers(required=True, metavar="COMMAND"))
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _declare_all(command)
