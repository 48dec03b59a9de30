"""Prints results in the formats of the openstack command."""

import csv
import json
import re
import shlex
import shutil
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from heat_like.cli.terminal import printable
from heat_like.template.loading.dumping import PlainDumper, dump

_LOGS, _LINES_OF_A_LOG = ("deploy_stdout", "deploy_stderr"), 10


class _Dumper(PlainDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(value: Any) -> str:
    return dump(value, _Dumper, sort_keys=False, allow_unicode=True, width=120)


def print_data(value: Any, format_name: str, one_line: bool = False) -> None:
    if format_name == "json":
        print(json.dumps(value, indent=None if one_line else 2, ensure_ascii=False))
    else:
        print(as_yaml(value), end="")


def print_one(fields: Mapping[str, Any], arguments: Namespace) -> None:
    fields = {name: fields[name] for name in _chosen(list(fields), arguments.column, arguments)}
    if arguments.format in ("json", "yaml"):
        print_data(fields, arguments.format, arguments.noindent)
    elif arguments.format == "value":
        for value in fields.values():
            print(_plain(value))
    elif arguments.format == "shell":
        for name, value in fields.items():
            print(f"{arguments.prefix}{re.sub(r'[^A-Za-z0-9_]', '_', name).lower()}={shlex.quote(_plain(value))}")
    else:
        _print_table(["Field", "Value"], [[name, value] for name, value in fields.items()], arguments)


def print_list(columns: Sequence[str], rows: Sequence[Mapping[str, Any]], arguments: Namespace) -> None:
    for wanted in reversed(arguments.sort_column):
        for column in _chosen(columns, [wanted], arguments):
            rows = sorted(rows, key=lambda row: _plain(row[column] or ""), reverse=arguments.descending)
    columns = _chosen(columns, arguments.column, arguments)
    cells = [[row[column] for column in columns] for row in rows]
    if arguments.format in ("json", "yaml"):
        print_data([dict(zip(columns, row, strict=True)) for row in cells], arguments.format, arguments.noindent)
    elif arguments.format == "value":
        for row in cells:
            print(" ".join(map(_plain, row)))
    elif arguments.format == "csv":
        quoting = getattr(csv, f"QUOTE_{arguments.quote.upper()}")
        escape = "\\" if arguments.quote == "none" else None
        csv.writer(sys.stdout, quoting=quoting, escapechar=escape, lineterminator="\n").writerows([columns, *cells])
    else:
        _print_table(columns, cells, arguments)


def print_fields(columns: Sequence[str], objects: Sequence[Mapping[str, Any]], arguments: Namespace) -> None:
    """The column "Stack Name" shows the field `stack_name`."""
    print_list(columns, [{column: item.get(_folded(column)) for column in columns} for item in objects], arguments)


def print_block(name: str, value: Any, indent: int, whole: bool) -> None:
    """One entry in the style of YAML. A log is cut to its end, unless it is wanted `whole`."""
    if not isinstance(value, str) or not (name in _LOGS or "\n" in value):
        lines = [f"{name}: {_plain(value)}"]
    else:
        text = value.splitlines()
        if name in _LOGS and not whole and len(text) > _LINES_OF_A_LOG:
            text = ["...", *text[-_LINES_OF_A_LOG:], "(truncated, view all with --long)"]
        lines = [f"{name}: |", *(f"  {line}" for line in text)]
    print(printable("\n".join(" " * indent + line for line in lines)))


def _folded(name: str) -> str:
    return name.lower().replace(" ", "_")


def _chosen(columns: Sequence[str], wanted: Sequence[str], arguments: Namespace) -> list[str]:
    chosen = [column for column in columns if not wanted or _folded(column) in map(_folded, wanted)]
    if wanted and not chosen:
        arguments.misuse(f"there is no column {', '.join(wanted)}; the columns are: {', '.join(columns)}")
    return chosen


def _plain(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else str(value)


def _print_table(columns: Sequence[str], rows: list[list[Any]], arguments: Namespace) -> None:
    from prettytable import PrettyTable

    if not rows and not arguments.print_empty:
        return
    table = PrettyTable(list(columns), align="l")
    for row in rows:
        texts = [as_yaml(cell) if cell and isinstance(cell, dict | list) else str(cell) for cell in row]
        table.add_row([printable(text.rstrip("\n")) for text in texts])
    width = arguments.max_width
    if width <= 0 and (arguments.fit_width or sys.stdout.isatty()):
        width = shutil.get_terminal_size().columns
    if width > 0:
        widths = [
            max(len(line) for text in texts for line in text.split("\n"))
            for texts in zip(columns, *table.rows, strict=True)
        ]
        table.max_width = max(8, _widest_cell(widths, width - 3 * len(columns) - 1))
    print(table)


def _widest_cell(widths: list[int], room: int) -> int:
    """Narrow columns keep their width, and the others share what is left."""
    for index, width in enumerate(sorted(widths)):
        if width > (share := room // (len(widths) - index)):
            return share
        room -= width
    return max(widths)
