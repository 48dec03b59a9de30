"""Where things stand in a file. Nodes carry only a path; its line is looked up when a problem is shown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import yaml

from heat_like.secrecy import MASK

Path = tuple[str | int, ...]
YamlLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_PARAMETER_SECTIONS = ("parameters", "Parameters", "parameter_defaults")
_EXCERPT_WIDTH = 110


class Span(NamedTuple):
    """Part of one line. Both numbers count from 0."""

    line: int
    column: int
    width: int = 1


@dataclass(eq=False)
class Source:
    """The text of one file. `holds_values` marks an environment, any of whose values may be a secret."""

    name: str
    text: str
    holds_values: bool = False
    well_formed: bool = False

    def locate(self, path: Path, on_key: bool = False) -> Span:
        """The place of `path`, or of as much of it as the text has."""
        key, node = self._follow(path)
        if node is None:
            return Span(0, 0)
        # A block's own mark is on its first item, so its key says better which block is meant.
        is_block = isinstance(node, yaml.CollectionNode) and not node.flow_style
        if key is not None and (on_key or is_block or node.start_mark.index == node.end_mark.index):
            node = key
        return self._span(node, node.start_mark.line)

    def line(self, number: int) -> str:
        return self._lines[number] if number < len(self._lines) else ""

    def excerpt(self, span: Span, shown: Path | None) -> tuple[str, int, int]:
        """The line of `span` with secrets masked, cropped, and the column and width to underline.

        The value at `shown` is known to be no secret.
        """
        line = self.line(span.line)
        column, width = span.column, span.width
        for secret in sorted(set(self._secret_spans(span.line, line, shown)), reverse=True):
            end = secret.column + secret.width
            line = line[: secret.column] + MASK + line[end:]
            if end <= column:
                column += len(MASK) - secret.width
            elif secret.column <= column:
                column, width = secret.column, len(MASK)
            elif secret.column < column + width:
                width += len(MASK) - secret.width
        start = max(0, column - _EXCERPT_WIDTH // 2) if len(line) > _EXCERPT_WIDTH else 0
        line = "".join(c if c.isprintable() else " " for c in line[start : start + _EXCERPT_WIDTH])
        column -= start
        return line.rstrip(), column, max(1, min(width, len(line) - column))

    @cached_property
    def _lines(self) -> list[str]:
        return _LINE_BREAK.split(self.text)

    @cached_property
    def _tree(self) -> yaml.Node | None:
        if not self.well_formed:
            return None
        # libyaml reads JSON too, but for leading tabs and surrogate escapes; the stand-ins keep every column.
        is_json = self.text.lstrip().startswith("{")
        text = self.text.replace("\t", " ").replace("\\u", "uu") if is_json else self.text
        try:
            tree: yaml.Node | None = yaml.compose(text, YamlLoader)
        except yaml.YAMLError:
            return None
        return tree

    @cached_property
    def _indexes(self) -> dict[int, dict[str, tuple[yaml.Node, yaml.Node]]]:
        return {}

    def _items(self, node: yaml.Node | None) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        if not isinstance(node, yaml.MappingNode):
            return {}
        if id(node) not in self._indexes:
            self._indexes[id(node)] = {str(key.value): (key, value) for key, value in node.value}
        return self._indexes[id(node)]

    def _follow(self, path: Path) -> tuple[yaml.Node | None, yaml.Node | None]:
        key, node = None, self._tree
        for step in path:
            if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                key, node = None, node.value[step]
            elif isinstance(step, str) and step in (items := self._items(node)):
                key, node = items[step]
            elif node is not None and node.tag[1:] == str(step).removeprefix("Fn::"):
                key = None  # a short tag stands for this step
            else:
                break
        return key, node

    def _span(self, node: yaml.Node, line: int) -> Span:
        start = node.start_mark.column if node.start_mark.line == line else 0
        end = node.end_mark.column if node.end_mark.line == line else len(self.line(line))
        return Span(line, start, max(0, end - start))

    def _secret_spans(self, number: int, line: str, shown: Path | None) -> Iterator[Span]:
        if self._tree is None:
            yield from self._guess_secret_spans(number, line)
            return
        spared = self._follow(shown)[1] if shown else None
        for section in _PARAMETER_SECTIONS:
            for _, value in self._items(self._items(self._tree).get(section, (None, None))[1]).values():
                secret = value if self.holds_values else self._hidden_default(value)
                if secret is None or (self.holds_values and secret is spared):
                    continue
                if secret.start_mark.line <= number <= secret.end_mark.line:
                    yield from filter(lambda span: span.width, [self._span(secret, number)])

    def _hidden_default(self, parameter: yaml.Node) -> yaml.Node | None:
        fields = {key.lower(): value for key, (_, value) in self._items(parameter).items()}
        flag = fields.get("hidden") or fields.get("noecho")
        return fields.get("default") if flag and str(flag.value).lower() not in ("false", "no", "off") else None

    def _guess_secret_spans(self, number: int, line: str) -> Iterator[Span]:
        """Text that cannot be parsed does not say what is hidden, so mask whatever could be."""
        if self.holds_values:
            visible = re.match(r"""[\s{]*["']?[\w:.-]+["']?\s*:(\s|$)|\s*""", line)
        elif re.search("hidden|NoEcho", self.text):
            visible = re.match(r""".*?\bdefault["']?\s*:\s*""", line, re.IGNORECASE)
        else:
            return
        if visible and visible.end() < len(line):
            yield Span(number, visible.end(), len(line) - visible.end())


class Where(NamedTuple):
    """A path in a file."""

    source: Source
    path: Path = ()

    def at(self, *steps: str | int) -> "Where":
        return Where(self.source, self.path + steps)

    @property
    def dotted(self) -> str:
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path).lstrip(".")

    @property
    def file_and_line(self) -> str:
        return f"{self.source.name}:{self.source.locate(self.path, on_key=True).line + 1}"
