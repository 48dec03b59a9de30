"""Checks, made beforehand, for the yaql functions that can take much time or memory in one step of Python's."""

from collections.abc import Callable, Sized
from typing import Any

from yaql.standard_library import collections, date_time, math, strings

from heat_like.template.limits.budget import current_budget
from heat_like.template.limits.sizes import ITEM
from heat_like.template.problems import over_limit

# The largest number takes this share of yaql_memory: 4,000 bits by default. Arithmetic is worse than linear in it.
_BYTES_FOR_A_BIT = 2500
_SECONDS_TO_COMPARE, _SECONDS_TO_READ_A_DATE = 1e-9, 1e-4


def check_bits(bits: int) -> None:
    if bits > 64 and bits > (most := max(64, current_budget().limits.yaql_memory // _BYTES_FOR_A_BIT)):
        raise over_limit(f"a number has more than {most} bits", "yaql_memory")


def _allow(size: int) -> None:
    current_budget().allow(size)


def _allow_time(seconds: float) -> None:
    if seconds > (most := current_budget().limits.max_evaluation_time):
        raise over_limit(f"one step could take more than {most:g} s", "max_evaluation_time")


def _power(base: Any, exponent: Any, modulus: Any) -> None:
    for number in (base, exponent, modulus):
        check_bits(number.bit_length() if isinstance(number, int) else 0)
    if isinstance(base, int) and isinstance(exponent, int) and modulus is None:
        check_bits((abs(base).bit_length() - 1) * exponent if base else 0)


def _round(number: Any, digits: int) -> None:
    if isinstance(number, int):
        check_bits(-3 * digits)


def _replace(text: str, old: str, new: str, count: int) -> None:
    found = text.count(old)
    _allow(len(text) + (found if count < 0 else min(count, found)) * (len(new) - len(old)))


def _split(text: str, separator: str | None, most: int) -> None:
    enough = current_budget().limits.max_value_size // ITEM
    if len(text) > enough and not 0 <= most < enough:
        _allow(ITEM * len(text.split(separator, enough)))


def _search_back(text: str, other: str | None, *ignored: Any) -> None:
    """Python searches backwards, and strips, by comparing each place with all of the other text."""
    _allow_time(len(text or "") * len(other or "") * _SECONDS_TO_COMPARE)


def _split_back(text: str, separator: str | None, most: int) -> None:
    _search_back(text, separator)
    _split(text, separator, most)


def _repeat(items: Sized, times: int) -> None:
    _allow(ITEM * len(items) * times)


def _read_date(text: str, form: str | None) -> None:
    _allow_time((len(text) + len(form or "")) * _SECONDS_TO_READ_A_DATE)


_CHECKS: dict[Any, Callable[..., None]] = {
    math.pow_: _power,
    math.round_: _round,
    math.shift_bits_left: lambda number, bits: check_bits(bits if number else 0),
    strings.concat: lambda *texts: _allow(sum(map(len, texts))),
    strings.replace: _replace,
    strings.split: _split,
    strings.right_split: _split_back,
    strings.to_char_array: lambda text: _allow(ITEM * len(text)),
    strings.is_empty: lambda text, trim, characters: _search_back(text, characters),
    **dict.fromkeys((strings.trim, strings.trim_left, strings.trim_right, strings.norm), _search_back),
    **dict.fromkeys((strings.last_index_of, strings.last_index_of_), _search_back),
    collections.list_by_int: lambda items, times, engine: _repeat(items, times),
    collections.int_by_list: lambda times, items, engine: _repeat(items, times),
    date_time.datetime_from_string: _read_date,
    date_time.format_: lambda date, form: _allow(256 * len(form)),  # a field can ask for any width up to this
}


def _join(items: Any, separator: str, as_text: Callable[[Any], str]) -> str:
    texts, size = [], -len(separator)
    for text in map(as_text, items):
        _allow(size := size + len(separator) + len(text))
        texts.append(text)
    return separator.join(texts)


def _replace_many(text: str, as_text: Callable[[Any], str], replacements: Any, count: int) -> str:
    for key, value in replacements.items():
        old, new = as_text(key), as_text(value)
        _replace(text, old, new, count)
        text = text.replace(old, new, count)
    return text


# These learn their size only as they go.
_PAYLOADS: dict[Any, Callable[..., Any]] = {
    strings.join: _join,
    strings.join_: lambda separator, items, as_text: _join(items, separator, as_text),
    strings.replace_with_dict: _replace_many,
}


def adapt(definition: Any) -> None:
    """Change one of the library's function definitions, if it needs a guard."""
    payload = definition.payload
    if check := _CHECKS.get(payload):

        def guarded(*arguments: Any) -> Any:
            check(*arguments)
            return payload(*arguments)

        definition.payload = guarded
    else:
        definition.payload = _PAYLOADS.get(payload, payload)
