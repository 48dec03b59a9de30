"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class HeatLikeError(Exception):
    """A request that cannot be met. `kind` is Heat's name for the fault, which clients match on."""

    def __init__(self, message: str, kind: str = "Invalid") -> None:
        super().__init__(message)
        self.message = message
        self.kind = kind


def suggest(name: object, known: Iterable[str]) -> str:
    """A question that offers the known name nearest to `name`, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    near = get_close_matches(str(name)[:200].casefold(), by_folded, n=1, cutoff=0.7)
    return f'Did you mean "{by_folded[near[0]]}"?' if near else ""
