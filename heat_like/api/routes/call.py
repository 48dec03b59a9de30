"""One request, as the handler of a route sees it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote

from falcon import Request, Response

from heat_like.api import bodies
from heat_like.api.access import Access
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import Client, messages
from heat_like.settings import Settings

ACCEPTED = {"code": "202 Accepted", "title": "Accepted", "message": "The request is accepted for processing."}
_DEEPEST = 1000


@dataclass
class Call:
    """`path` holds the fields of the route's path."""

    request: Request
    response: Response
    path: dict[str, str]
    access: Access
    settings: Settings
    client: Client = field(init=False)

    def admit(self, rule: str | None) -> None:
        access, request = self.access, self.request
        self.client = (
            access.client(request, self.project, rule) if rule else access.public_client(request.context.request_id)
        )

    def authorize(self, rule: str) -> None:
        self.access.authorize(self.request, self.project, rule)

    @property
    def project(self) -> str:
        return self.path["project"]

    @cached_property
    def body(self) -> bodies.Body:
        return bodies.read_body(self.request, self.settings)

    @property
    def stack(self) -> str:
        """With the id alone, which the engine could take for a name, `DELETE /stacks/a/b` would delete stack b."""
        return f"{self.path['name']}/{self.path['stack']}"

    def text(self, name: str) -> str | None:
        return self.request.get_param(name) or None

    def texts(self, name: str) -> list[str]:
        return [value for value in self.request.get_param_as_list(name) or () if value]

    def words(self, name: str) -> list[str]:
        """Of a parameter that is repeated, or separated by commas."""
        return [word for value in self.texts(name) for word in value.split(",") if word]

    def flag(self, name: str, default: bool = False) -> bool:
        return bodies.truth(name, self.text(name) or default)

    def number(self, name: str) -> int | None:
        return None if (value := self.text(name)) is None else bodies.whole_number(name, value)

    def choice(self, name: str, *choices: str) -> str | None:
        if (value := self.text(name)) not in (None, *choices):
            raise HeatLikeError(f'"{name}" must be one of: {", ".join(choices)}', "Invalid")
        return value

    def filters(self, names: tuple[str, ...]) -> dict[str, list[str]]:
        return {name: values for name in names if (values := self.texts(name))}

    def nested_depth(self) -> int:
        return _DEEPEST if self.text("nested_depth") == "MAX" else self.number("nested_depth") or 0

    def wants_all_projects(self, rule: str) -> bool:
        if wanted := self.flag("global_tenant"):
            self.authorize(rule)
        return wanted

    def stack_url(self, stack: messages.StackRef, project: str = "") -> str:
        return url_below(self.request.prefix, "v1", project or self.project, "stacks", stack["stack_name"], stack["id"])


def url_below(base: str, *segments: str) -> str:
    return "/".join([base, *(quote(segment, safe="") for segment in segments)])


def links(**urls: str) -> list[dict[str, str]]:
    return [{"href": url, "rel": relation} for relation, url in urls.items()]


def without(entries: Any, *keys: str) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if key not in keys}
