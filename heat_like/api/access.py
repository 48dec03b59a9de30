"""Decides whether a request's caller may do what it asks, and gives the RPC client that acts for them."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from falcon import Request

from heat_like.api.auth.caller import Caller, Login
from heat_like.config import open_config
from heat_like.errors import HeatLikeError
from heat_like.resources import connector
from heat_like.rpc.client import Client
from heat_like.rpc.transport import Transport
from heat_like.settings import Settings

if TYPE_CHECKING:
    from heat_like.api.policy import Policy

_LONGEST_PROJECT = 255


class Access:
    """`project` is always the one in the URL, and `rule` one of Heat's policy rules, such as `stacks:create`.

    The sections of keystonemiddleware and oslo.policy are read from `config_files`.
    """

    def __init__(self, transport: Transport, settings: Settings, config_files: Sequence[str] = ()) -> None:
        self._transport, self._origin = transport, settings.api.public_url.rstrip("/")
        self._checks = None if settings.service.auth_strategy == "none" else _load_checks(settings, config_files)

    def client(self, request: Request, project: str, rule: str) -> Client:
        """Raises a HeatLikeError of the kind Forbidden, unless the caller passes the rule in this project."""
        if len(project) > _LONGEST_PROJECT:
            raise HeatLikeError(f"a project has at most {_LONGEST_PROJECT} characters")
        client = partial(Client, self._transport, project, request_id=request.context.request_id, origin=self._origin)
        if self._checks is None:
            return client()
        login, policy = self._checks
        if "caller" not in request.context:
            request.context.caller = login.identify(request, project)
        caller: Caller = request.context.caller
        is_admin = caller.project_id is not None and policy.allows(caller, "context_is_admin")
        if caller.project_id != project and not is_admin:
            raise HeatLikeError("the login is not for the project in the URL", "Forbidden")
        if not policy.allows(caller, rule):
            raise HeatLikeError(f"the policy rule {rule} does not allow this", "Forbidden")
        known: connector.Caller = {"user_id": caller.user_id, "project_id": caller.project_id}
        if caller.token:
            known["token"] = caller.token
        return client(caller.user_name, reaches_all=is_admin, type_rules=policy.type_rules(caller), caller=known)

    def authorize(self, request: Request, project: str, rule: str) -> None:
        """As `client`, for a request that needs none or must pass a second rule."""
        self.client(request, project, rule)

    def identify(self, request: Request) -> tuple[Caller, list[str]] | None:
        """The caller, in no project in particular, and the projects that their login names. None if nobody logs in."""
        if self._checks is None:
            return None
        login, _ = self._checks
        return (caller := login.identify(request, "")), login.projects(caller)

    def public_client(self, request_id: str = "") -> Client:
        """For calls that carry their own authority, or need none. It is in no project."""
        return Client(self._transport, "", request_id=request_id)


def _load_checks(settings: Settings, config_files: Sequence[str]) -> tuple[Login, "Policy"]:
    """Their libraries are optional, and slow to import."""
    strategy, conf = settings.service.auth_strategy, open_config(config_files)
    try:
        from heat_like.api.policy import Policy

        if strategy == "keystone":
            from heat_like.api.auth.keystone import KeystoneLogin

            return KeystoneLogin(conf), Policy(conf)
        from heat_like.api.auth.http_basic import BasicLogin

        return BasicLogin(settings.http_basic), Policy(conf)
    except ModuleNotFoundError as error:
        extra = strategy.replace("_", "-")
        message = f"auth_strategy = {strategy} needs {error.name}: pip install 'heat-like[{extra}]'"
        raise HeatLikeError(message) from None
