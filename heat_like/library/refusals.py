"""Has the client raise InvalidTemplate for a template that is refused, as `load` does."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from heat_like.errors import HeatLikeError
from heat_like.library.loading import InvalidTemplate, invalid_template
from heat_like.template.findings import Finding, as_problems

# The first line of a rendered problem. Those below it are indented.
_HEADLINE = re.compile(r"^(?:(\S.*?):(\d+):(\d+): )?error: (.*)", re.MULTILINE)


@contextmanager
def reading_files() -> Iterator[None]:
    try:
        yield
    except HeatLikeError as error:
        raise invalid_template(as_problems(error)) from None


@contextmanager
def sending_template() -> Iterator[None]:
    """An engine sends a template's problems as text, which has their messages and places but not their rules."""
    try:
        yield
    except HeatLikeError as error:
        if not _HEADLINE.match(error.message):
            raise
        raise InvalidTemplate(error.message, error.kind, list(_findings_in(error.message))) from None


def _findings_in(text: str) -> Iterator[Finding]:
    for file, line, column, message in _HEADLINE.findall(text):
        if file:
            yield Finding("error", "invalid", message, file=file, line=int(line), column=int(column))
        else:
            yield Finding("error", "invalid", message)
