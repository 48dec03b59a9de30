"""An explanation as plain data, which is also its JSON."""

from typing import Any, NotRequired, TypedDict

# It stands in a value for each part that is unknown.
UNKNOWN_TEXT = "(known after create)"


class Explanation(TypedDict):
    """A value, and in `sources` those that it came from.

    `role` says what it is to the one above: the place of an argument, say, or that it was overridden. A value that is
    not there or cannot be computed is left out, and a large one `is_shortened`. One that `is_repeated` has its sources
    where it came first. `left_out` counts the sources that did not fit.
    """

    kind: str
    name: str
    role: NotRequired[str]
    arguments: NotRequired[Any]
    value: NotRequired[Any]
    is_known: NotRequired[bool]
    is_hidden: NotRequired[bool]
    is_shortened: NotRequired[bool]
    error: NotRequired[str]
    note: NotRequired[str]
    file: NotRequired[str]
    line: NotRequired[int]
    sources: list["Explanation"]
    is_repeated: NotRequired[bool]
    left_out: NotRequired[int]
