"""Paths as users type them, and the parts of values that they lead to."""

import json
import re
from collections.abc import Collection, Iterable
from typing import Any

from heat_like.errors import HeatLikeError, suggest
from heat_like.secrecy import Secrecy, within
from heat_like.template.evaluator.evaluation import UNKNOWN

# Keys and indexes into a value: only that part of it is traced.
Focus = tuple[Any, ...]
# A value, and which parts of it are hidden.
Found = tuple[Any, Secrecy]

_LONGEST_PATH, _LONGEST_KEY, _MOST_LISTED = 2000, 200, 20
_QUOTED = re.compile(r"""\[\s*(?:"(.*?)"|'(.*?)'|([^\]]*?))\s*\]|"(.*?)"(?=$|[./\[])""", re.DOTALL)
_BOUNDARY = re.compile(r"[./\[]|\Z")
_INDEX = re.compile(r"-?[0-9]{1,9}")


class Cursor:
    """What is left of a path. A name may hold dots, so each step is the longest name that fits."""

    def __init__(self, path: str) -> None:
        if len(path) > _LONGEST_PATH:
            raise HeatLikeError(f"a path has at most {_LONGEST_PATH} characters")
        self._rest = path.strip().removeprefix("$.").lstrip("./")

    def __bool__(self) -> bool:
        return bool(self._rest)

    def peek(self, names: Collection[str]) -> str | None:
        return next((name for name, _ in self._steps() if name in names), None)

    def take(self, names: Collection[str]) -> str | None:
        for name, rest in self._steps():
            if name in names:
                self._rest = rest
                return name
        return None

    def take_any(self) -> str:
        """The shortest step."""
        word, self._rest = self._steps()[-1]
        return word

    def take_word(self, *words: str) -> bool:
        """One of a language's own words, in any case and with or without underscores."""
        if not self or plain(self.word) not in map(plain, words):
            return False
        self.take_any()
        return True

    def take_index(self, size: int) -> int | None:
        return int(self.take_any()) % size if self.is_at_index and -size <= int(self.word) < size else None

    def take_all(self) -> Focus:
        steps: list[int | str] = []
        while self:
            steps.append(int(self.take_any()) if self.is_at_index else self.take_any())
        return tuple(steps)

    def expect(self, names: Collection[str], holder: str) -> str:
        if (name := self.take(names)) is None:
            raise self.lost(holder, names)
        return name

    def lost(self, holder: str, names: Collection[str] = (), what_it_is: str = "") -> HeatLikeError:
        """The error for a next step that is none of `names`."""
        hint = next(filter(None, (suggest(name, names) for name, _ in self._steps()[::-1][:3])), what_it_is)
        if not hint and 0 < len(names) <= _MOST_LISTED:
            hint = f"It has: {', '.join(name[:_LONGEST_KEY] for name in names)}."
        return HeatLikeError(f'{holder} has no "{self.word}". {hint}'.strip(), "NotFound")

    @property
    def word(self) -> str:
        return self._steps()[-1][0]

    @property
    def is_at_index(self) -> bool:
        return bool(_INDEX.fullmatch(self.word))

    def _steps(self) -> list[tuple[str, str]]:
        """What the next step may be, the longest first, each with what is left after it."""
        text = self._rest
        if quoted := _QUOTED.match(text):
            steps = [("".join(filter(None, quoted.groups())), text[quoted.end() :])]
        else:
            steps = [(text[: end.start()], text[end.start() :]) for end in _BOUNDARY.finditer(text, 1)][::-1]
        return [(name, rest[1:] if rest[:1] in (".", "/") else rest) for name, rest in steps]


def plain(word: str) -> str:
    """Without its case and its underscores, so that `depends_on` is `DependsOn`."""
    return word.casefold().replace("_", "")


def dotted(steps: Iterable[Any]) -> str:
    """To go after another path."""
    return "".join(map(_step, steps))


def relative(steps: Iterable[Any]) -> str:
    """To stand alone."""
    return dotted(steps).removeprefix(".")


def _step(step: Any) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    text = str(step)[:_LONGEST_KEY]
    return f".{text}" if text and not re.search(r"[./\[\s]", text) else f"[{json.dumps(text, ensure_ascii=False)}]"


def key_in(container: Any, step: Any) -> Any:
    """The key or the index that a step means in a map or a list; None if it leads nowhere."""
    if isinstance(container, dict):
        return str(step) if str(step) in container else None
    if isinstance(container, list) and _INDEX.fullmatch(str(step)) and -len(container) <= int(step) < len(container):
        return int(step) % len(container)
    return None


def reaches(value: Any, focus: Focus) -> bool:
    for step in focus:
        if value is UNKNOWN:
            break
        if (key := key_in(value, step)) is None:
            return False
        value = value[key]
    return True


def may_reach(found: Found, focus: Focus) -> bool:
    """As `reaches`, but without telling which keys a secret has."""
    return picked(found, focus)[1] is True or reaches(found[0], focus)


def picked(found: Found, focus: Focus) -> Found:
    """Null at a dead end."""
    value, secrecy = found
    for step in focus:
        secrecy = within(secrecy, str(step))
        if value is not UNKNOWN:
            value = None if (key := key_in(value, step)) is None else value[key]
    return value, secrecy
