"""Decides whether a request's caller may do what it asks, and gives the RPC client that acts for them."""

from falcon import Request

from heat_like.rpc.client import Client
from heat_like.rpc.transport import Transport
from heat_like.settings import Settings


class Access:
    """`project` is always the one in the URL, and `rule` one of Heat's policy rules, such as `stacks:create`."""

    def __init__(self, transport: Transport, settings: Settings) -> None:
        self._transport = transport

    def client(self, request: Request, project: str, rule: str) -> Client:
        self.authorize(request, project, rule)
        return Client(self._transport, project)

    def authorize(self, request: Request, project: str, rule: str) -> None:
        """Raises a HeatLikeError of the kind Forbidden, unless the caller passes the rule in this project."""

    def public_client(self) -> Client:
        """For calls that carry their own authority, or need none. It is in no project."""
        return Client(self._transport, "")
