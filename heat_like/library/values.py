"""Checks what a program passes with a template, and gives it the form that `sources` reads."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from heat_like.errors import HeatLikeError

PathName: TypeAlias = str | os.PathLike[str]


class GivenValues:
    """The `Values` that `sources.gather` takes."""

    def __init__(
        self, environments: Iterable[PathName], parameters: Mapping[str, Any] | None, provider: str | None
    ) -> None:
        self.environment: Sequence[str] = path_names(environments, "environments")
        self.parameter: Sequence[tuple[str, Any]] = [_plain(*entry) for entry in (parameters or {}).items()]
        self.parameter_file: Sequence[tuple[str, str]] = ()
        self.provider = provider


def template_name(path: PathName) -> str:
    """An error would quote the name, and a template's text may hold secrets."""
    if "\n" in (name := os.fspath(path)) and not os.path.exists(name):
        raise ValueError("give the path or the URL of a template, not its text")
    return name


def path_names(paths: Iterable[PathName], argument: str) -> list[str]:
    if isinstance(paths, str | os.PathLike):
        raise TypeError(f"{argument} takes a list of paths, not one path")
    return [os.fspath(path) for path in paths]


def _plain(name: str, value: Any) -> tuple[str, Any]:
    try:
        return name, json.loads(json.dumps(value, allow_nan=False, default=os.fspath))
    except (TypeError, ValueError, RecursionError):  # their texts may quote a hidden value
        raise HeatLikeError(f'the parameter "{name}" holds a value that JSON cannot express') from None
