"""Writes a shell's completion script."""

import argparse
import re
from argparse import ArgumentParser, Namespace
from typing import Any

import shtab

from heat_like import entry_points
from heat_like.cli.arguments import build_parser
from heat_like.cli.flags.shared import Parser
from heat_like.template.findings import RULES

# shtab's own helper leaves ~, $HOME and backslashes as they are typed. With no command, fish completes a path itself.
_FISH_FILE = """(complete -C \\"'' \\"(commandline -ct | string replace -r -- '^--[^=]*=' ''))"""
_FILE = shtab.FILE | {"fish": _FISH_FILE}
# By the name that the help gives to a value.
_PATHS = dict.fromkeys(("FILE", "TEMPLATE", "CSAR"), _FILE) | dict.fromkeys(("DIR", "FOLDER"), shtab.DIRECTORY)
_PATHS["KEY=FILE"] = {"bash": shtab.FILE["bash"], "zsh": "{compset -P '*='; _files}"}

_ZSH_REPAIRS = (
    (r"(zsh_eval_context\[-1\] ==) eval ", r"\1 (eval|file) "),  # so that `source` works, as `eval` does
    (r'^(\s*)"\(\*\)::?', r'\1"*:'),  # every one of several files, not only the first
    (r'^([^[\n]*--[\w-]+)((?:\}")?\[.*\]:)', r"\1=\2"),  # `--flag=value`
    (r'^(\s*"\*?:.*:)"$', r'\1( )"'),  # flags before a name
)
_BASH_WORDS = """
# Bash cuts words at = and :, so a URL or a KEY=VALUE would count as several arguments.
_heat_like_whole_words() {
  local words=() word is_cut= current=${COMP_WORDS[COMP_CWORD]}
  for word in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
    if [[ $word =~ ^[=:]+$ ]]; then
      [[ $word == = && ${words[${#words[@]} - 1]} == --* ]] || is_cut=1
    elif [[ $is_cut ]]; then
      is_cut=
    else
      words+=("$word")
    fi
  done
  [[ $is_cut ]] && unset "words[${#words[@]} - 1]"
  local COMP_CWORD=${#words[@]}
  local COMP_WORDS=("${words[@]}" "${current#=}")
  _shtab_heat_like
}
complete -o bashdefault -F _heat_like_whole_words heat-like"""


def completion(arguments: Namespace) -> None:
    print(completion_script(build_parser(), arguments.shell))


def completion_script(root: ArgumentParser, shell: str) -> str:
    declare_all(root)
    script = str(shtab.complete(root, shell))
    for pattern, replacement in _ZSH_REPAIRS if shell == "zsh" else ():
        script = re.sub(pattern, replacement, script, flags=re.MULTILINE)
    return f"{script}\n{_BASH_WORDS}" if shell == "bash" else script


def declare_all(parser: ArgumentParser) -> None:
    """A group would wait with its commands until it is used."""
    if isinstance(parser, Parser):
        parser.declare()
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                declare_all(command)
        elif action.nargs != 0 and not action.choices:
            _offer_values(action)


def _offer_values(action: Any) -> None:
    """The parser leaves these open, since knowing them would slow every start."""
    names = {
        "provider": entry_points.PROVIDERS.names,
        "configuration_tool": entry_points.EXPORTERS.names,
        "ignore": RULES,
        "to": {name.partition(".")[2] for name in entry_points.TEMPLATES.names if "://" not in name},
    }
    if action.dest in names:
        action.choices = sorted(names[action.dest])
    elif paths := _PATHS.get(str(action.metavar or action.dest).upper()):
        action.complete = paths
