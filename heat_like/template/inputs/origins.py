"""Which environment gave each value, and which values it overrode. Only an explanation reads this."""

from __future__ import annotations

from typing import Any, NamedTuple

from heat_like.template.loading.source import Where

# What an environment is called that comes in a request's body, and is no file.
INLINE = "environment"
_MOST_KEPT = 20


class Origin(NamedTuple):
    """One value for a name. `place` is nothing for one from the command line or the request itself.

    Once it is stored, `place` is a file and a line, since an update can give that file another text.
    """

    value: Any
    place: Where | list[Any] | None
    is_merged: bool = False

    def file_and_line(self, *part: str | int) -> list[Any] | None:
        """Of that part of the value; once it is stored, of the whole."""
        if not isinstance(self.place, Where):
            return self.place
        source, path = self.place.at(*part)
        return None if source.name == INLINE else [source.name, source.locate(path, on_key=True).line + 1]


class Origins:
    """By section and name, the earliest first."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], list[Origin]] = {}

    @classmethod
    def from_data(cls, data: list[Any]) -> Origins:
        origins = cls()
        origins._known = {(section, name): [Origin(*one) for one in own] for section, name, own in data}
        return origins

    def to_data(self) -> list[Any]:
        """A lone value is in the environment already, and most come with no file."""
        data = []
        for (section, name), own in self._known.items():
            rows = [[one.value if len(own) > 1 else None, one.file_and_line(), one.is_merged] for one in own]
            if len(rows) > 1 or rows[0][1]:
                data.append([section, name, rows])
        return data

    def add(self, section: str, name: str, origin: Origin) -> None:
        own = self._known.setdefault((section, name), [])
        own.append(origin)
        del own[:-_MOST_KEPT]

    def of(self, section: str, name: str, value: Any) -> tuple[list[Origin], list[Origin]]:
        """Those that make up the `value` that the environment has, and those that they overrode."""
        own = self._known.get((section, name)) or [Origin(value, None)]
        if len(own) == 1:
            return [own[0]._replace(value=value)], []
        first = max((index for index, one in enumerate(own) if not one.is_merged), default=0)
        return own[first:], own[:first]
