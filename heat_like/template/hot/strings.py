"""HOT's functions that make text."""

import hashlib
from typing import Any
from urllib.parse import quote, urlencode, urlunsplit

import six

from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue, Function, form_of
from heat_like.template.evaluator.nodes import Literal, entries_of
from heat_like.template.evaluator.text import Join, as_index, as_text, join, scalar_replacements, split, substitute
from heat_like.template.limits.budget import current_budget

_BYTES_TO_QUOTE = 8  # for each character: `quote` makes a list of them


class JoinLists(Join):
    """`[delimiter, list, ...]`: the items of all lists, joined. Maps and lists are written as JSON."""

    item_types = (str, dict, list, type(None))

    def apply(self, delimiter: str, items: Any, *more_items: Any) -> str:
        return join(delimiter, [text for group in (items, *more_items) for text in self.texts(group)])


class ReplaceScalars(Function):
    """`{template, params}`: the template with each key of params replaced by its value."""

    typed_early = ("params",)

    def apply(self, *, template: str, params: dict[str, Any], **ignored: Any) -> str:
        return self.replace(template, params)

    def replace(self, template: str, params: dict[str, Any]) -> str:
        return substitute(template, scalar_replacements(params))[0]


class Replace(ReplaceScalars):
    """`{template, params}`: the template with each key of params replaced. Maps and lists are written as JSON."""

    def replace(self, template: str, params: dict[str, Any]) -> str:
        text, unused = substitute(template, {key: as_text(value) for key, value in params.items()})
        self.check_use(params, unused)
        return text

    def check_use(self, params: dict[str, Any], unused: list[str]) -> None:
        pass


class ReplaceStrict(Replace):
    """As str_replace, but every key of params must occur in the template."""

    def check_use(self, params: dict[str, Any], unused: list[str]) -> None:
        if unused:
            raise BadValue("the template does not hold {}", unused)


class ReplaceVeryStrict(ReplaceStrict):
    """As str_replace_strict, and no value may be empty."""

    def check_use(self, params: dict[str, Any], unused: list[str]) -> None:
        if empty := [key for key, value in params.items() if value in (None, "", [], {})]:
            raise BadValue("these params are empty: {}", empty)
        super().check_use(params, unused)


class StrSplit(Function):
    """`[delimiter, text]` gives the pieces; a third item picks one."""

    def check(self) -> None:
        if isinstance(form_of(self.arguments), str | dict):
            super().check()

    def apply(self, delimiter: str | None, text: str | None, index: Any = None, *ignored: Any) -> Any:
        if text is None:
            return None
        pieces = split(text, delimiter)
        if index is None:
            return pieces
        if not -len(pieces) <= (place := as_index(index)) < len(pieces):
            raise BadValue("there is no piece {}: the last is {}", place, len(pieces) - 1)
        return pieces[place]


class Digest(Function):
    """`[algorithm, text]`: a hash of the text, in hexadecimal."""

    checks_form_early = False

    def apply(self, algorithm: str, text: str) -> str:
        known = {name for name in hashlib.algorithms_available if not name.startswith("shake")}
        if algorithm.lower() not in known:
            raise BadValue("there is no algorithm {}", algorithm, near=known)
        try:
            content = six.ensure_binary(text, "latin-1")
        except UnicodeEncodeError:  # Heat fails here
            content = six.ensure_binary(text)
        return hashlib.new(algorithm.lower(), content, usedforsecurity=False).hexdigest()


class MakeUrl(Function):
    """`{scheme, username, password, host, port, path, query, fragment}`: a URL, with each part escaped."""

    typed_early = ("scheme", "username", "password", "host", "path", "query", "fragment")

    def check(self) -> None:
        super().check()
        port = (entries_of(self.arguments) or {}).get("port", UNKNOWN)
        if isinstance(port, Literal):
            _port_suffix(port.value)

    def apply(
        self,
        *,
        scheme: str = "",
        username: str = "",
        password: str = "",
        host: str = "",
        port: int | str | None = None,
        path: str = "",
        query: dict[str, Any] | None = None,
        fragment: str = "",
    ) -> str:
        if ":" in scheme:
            raise BadValue("the scheme cannot hold a colon")
        budget = current_budget()
        budget.allow(budget.measure([username, password, host, path, query, fragment]) * _BYTES_TO_QUOTE)
        login = quote(username, safe="") + (f":{quote(password, safe='')}" if password else "")
        host = quote(host.removeprefix("[").removesuffix("]"), safe=":")
        location = f"{login}{'@' if login else ''}{f'[{host}]' if ':' in host else host}{_port_suffix(port)}"
        return urlunsplit((scheme, location, quote(path), urlencode(query or {}, safe="/"), quote(fragment)))


def _port_suffix(port: Any) -> str:
    if port is None:
        return ""
    if not (str(port).isascii() and str(port).isdigit() and len(str(port)) < 6 and 0 < int(port) < 65536):
        raise BadValue("the port {} is not a number from 1 to 65535", port)
    return f":{int(port)}"
