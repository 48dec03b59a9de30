"""The size of a value: about its length as JSON, and a fixed amount for each item, which takes memory and time too."""

from collections.abc import Callable, Collection, Mapping
from itertools import chain
from json.encoder import encode_basestring_ascii
from sys import getsizeof
from typing import Any

ITEM = 32
# Values from this size on are measured once, so that one made of many copies of them is measured quickly.
_LARGE = 2048
_CHUNK = 2**18
_SMALL_SCALARS = frozenset({type(None), bool, float})


class TooLarge(Exception):
    pass


class TooDeep(Exception):
    pass


def text_size(text: str) -> int:
    if len(text) <= _CHUNK:
        return len(encode_basestring_ascii(text)) - 2
    return sum(text_size(text[start : start + _CHUNK]) for start in range(0, len(text), _CHUNK))


def _size_if_flat(entries: dict[Any, Any]) -> int:
    """Most properties are a few short texts. For anything else, this gives _LARGE or more."""
    size = ITEM * len(entries)
    for key, item in entries.items():
        if size >= _LARGE or type(key) is not str or type(item) is not str or len(key) + len(item) >= _LARGE:
            return _LARGE
        size += len(encode_basestring_ascii(key)) + len(encode_basestring_ascii(item))
    return size


class Sizer:
    """Measures values that never change. It holds on to the large ones; `held` is their size, with each part once."""

    def __init__(self, largest: int, deepest: int) -> None:
        self._largest, self._deepest = largest, deepest
        self._inherited: dict[int, tuple[int, int, Any]] = {}
        self._converted: dict[int, Any] = {}
        self._known: dict[int, tuple[int, int, Any]] = {}
        self._walked = 0
        self.held = 0

    def child(self) -> "Sizer":
        """One that knows what this one does, and keeps what it learns to itself."""
        child = Sizer(self._largest, self._deepest)
        child._inherited = self._known
        return child

    def measure(self, value: Any) -> int:
        """A part counts as often as it occurs. Raises TooLarge or TooDeep as soon as that shows."""
        if type(value) is str and len(value) < _LARGE:
            return len(encode_basestring_ascii(value)) - 2
        if type(value) in _SMALL_SCALARS:
            return 0
        if type(value) is dict and (size := _size_if_flat(value)) < _LARGE:
            return size
        self._walked = 0
        size = self._measure(value, self._deepest)[0]
        if size >= _LARGE:
            self.held += self._walked
        return size

    def converted(self, value: Any, convert: Callable[[Any], Any]) -> Any:
        """A measured value in another form of the same size. A large one is converted once, and not measured again."""
        if not (known := self._known.get(id(value))):
            return convert(value)
        if id(value) not in self._converted:
            self._converted[id(value)] = copy = convert(value)
            self._known[id(copy)] = (known[0], known[1], copy)
        return self._converted[id(value)]

    def _measure(self, value: Any, levels_left: int) -> tuple[int, int]:
        """The size and the height."""
        kind = type(value)
        if kind is int:
            return value.bit_length() // 3, 0
        if known := self._known.get(id(value)) or self._inherited.get(id(value)):
            if known[1] > levels_left:
                raise TooDeep
            return known[0], known[1]
        if kind is list or kind is tuple:
            size, height = self._measure_items(value, len(value), levels_left)
        elif kind is str:
            size, height = text_size(value), 0
            self._walked += max(size, getsizeof(value))  # one wide character widens them all
        elif kind is dict:
            size, height = self._measure_items(chain(value, value.values()), len(value), levels_left)
        elif isinstance(value, Mapping):
            size, height = self._measure_items(chain(value, map(value.get, value)), len(value), levels_left)
        elif isinstance(value, Collection):
            size, height = self._measure_items(value, len(value), levels_left)
        else:
            return 0, 0
        if size >= _LARGE:
            if size > self._largest:
                raise TooLarge
            self._known[id(value)] = (size, height, value)
        return size, height

    def _measure_items(self, items: Any, count: int, levels_left: int) -> tuple[int, int]:
        if not levels_left:
            raise TooDeep
        own, inner, height, largest = ITEM * count, 0, 0, self._largest
        for item in items:
            if own + inner > largest:
                raise TooLarge
            kind = type(item)
            if kind is str and len(item) < _LARGE:
                own += len(encode_basestring_ascii(item))
            elif kind not in _SMALL_SCALARS:
                item_size, item_height = self._measure(item, levels_left - 1)
                inner += item_size
                if item_height > height:
                    height = item_height
        self._walked += own
        return own + inner, height + 1
