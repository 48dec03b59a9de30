"""The command that rewrites a template for a newer version."""

import codecs
import difflib
import json
import os
import re
import sys
from argparse import Namespace
from contextlib import suppress

from heat_like.cli.formats import as_yaml
from heat_like.cli.saving import save
from heat_like.cli.terminal import printable, tell
from heat_like.config import read_limits
from heat_like.errors import HeatLikeError
from heat_like.plan.request.inputs import read_inputs
from heat_like.plan.versions.upgrade import upgrade_template
from heat_like.sources.gather import gather
from heat_like.sources.names import absolute, as_typed
from heat_like.template.problems import Report, render_all
from heat_like.template.template import Template
from heat_like.template.upgrade.masking import masked_text
from heat_like.template.upgrade.syntax import is_json

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


def upgrade(arguments: Namespace) -> None:
    limits, report = read_limits(arguments.config_file), Report(offline=True, values_optional=True)
    inputs = read_inputs(gather(arguments.template, arguments, limits, report), limits, report)
    report.raise_errors()
    assert inputs
    old, in_place = inputs.template, arguments.output is None and not arguments.diff
    names_the_source = arguments.output is not None and absolute(arguments.output) == absolute(arguments.template)
    if (in_place or names_the_source) and not os.path.isfile(old.name):
        raise HeatLikeError(
            f"{arguments.template} cannot be changed in place: give another file to -o, or unpack a CSAR first"
        )
    notes = Report()
    new = upgrade_template(inputs, arguments.to, arguments.provider, limits, notes)
    text = new.text
    if notes.warnings:
        tell(render_all(notes.warnings, "warning"))
    if arguments.diff:
        before, after = (masked_text(one, inputs.files, limits) for one in (old, new))
        _print_difference(as_typed(old.name), before, after)
    elif arguments.output == "-":
        print(printable(text) if sys.stdout.isatty() else text, end="")
    elif in_place and text == old.text:
        tell(f"{as_typed(old.name)} has this version already")
    else:
        target = os.path.relpath(old.name) if in_place else arguments.output
        if absolute(target) != old.name:
            text = _in_format_of(target, new)
        if inputs.files and os.path.dirname(absolute(target)) != os.path.dirname(old.name):
            tell("warning: the result is in another folder, and the names of files in it are left as they are")
        save(target, _encoded_like(old.name, text), mode_from=old.name)
        tell(f"{target} is now of version {arguments.to}, and resolves the same")


def _in_format_of(path: str, template: Template) -> str:
    """TOSCA's JSON stays: it is valid YAML 1.2, and what we write is 1.1."""
    if is_json(template.text):
        wants_yaml = path.endswith((".yaml", ".yml")) and not template.is_yaml_1_2
        return as_yaml(template.data) if wants_yaml else template.text
    return json.dumps(template.data, indent=2, ensure_ascii=False) + "\n" if path.endswith(".json") else template.text


def _print_difference(name: str, old: str, new: str) -> None:
    before, after = (re.findall(".*\n|.+", text) for text in (old, new))
    for line in difflib.unified_diff(before, after, name, name):
        shown = line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        print(printable(shown) if sys.stdout.isatty() else shown, end="")


def _encoded_like(original: str, text: str) -> bytes:
    start = b"    "
    if os.path.isfile(original):
        with suppress(OSError), open(original, "rb") as file:
            start = file.read(4)
    mark = next((mark for mark in _MARKS if start.startswith(mark)), b"")
    return mark + text.encode(_MARKS[mark] if mark else json.detect_encoding(start))
