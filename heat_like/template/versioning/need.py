"""One thing in a template that not every version has."""

from typing import NamedTuple

from heat_like.template.loading.source import Span, Where
from heat_like.template.versioning.lineage import Version


class Need(NamedTuple):
    """`versions` are those in which it means what it should. A call names its `function`.

    One that is not binding is a rule of the standard that the engine waives. One that is portable holds on any server
    that has such a version, even if that lacks some of the version's functions.
    """

    what: str
    where: Where
    versions: frozenset[Version]
    function: str = ""
    is_binding: bool = True
    is_portable: bool = False
    span: Span | None = None
