"""An explanation as plain data, which is also its JSON."""

from typing import Any, NotRequired, TypedDict

# It stands in a value for each part that is unknown.
UNKNOWN_TEXT = "(known after create)"


class Explanation(TypedDict):
    """One step: a value, and the steps that it came from."""

    kind: str
    name: str
    # What it is to the step above: the place of an argument, say, or that it was overridden.
    role: NotRequired[str]
    # Of a call whose arguments hold no other call.
    arguments: NotRequired[Any]
    # The path into the whole, where `value` is only that part of it.
    part: NotRequired[str]
    value: NotRequired[Any]
    is_known: NotRequired[bool]
    is_hidden: NotRequired[bool]
    is_shortened: NotRequired[bool]
    error: NotRequired[str]
    note: NotRequired[str]
    file: NotRequired[str]
    line: NotRequired[int]
    sources: list["Explanation"]
    # Its sources stand where it came first.
    is_repeated: NotRequired[bool]
    # The number of sources that did not fit.
    left_out: NotRequired[int]
