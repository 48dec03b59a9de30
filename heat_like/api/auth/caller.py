"""What a login gives."""

from dataclasses import dataclass, field
from typing import Protocol

from falcon import Request


@dataclass(frozen=True)
class Caller:
    """The fields have the names that policy rules use. `project_id` is None if the login is for no project."""

    user_id: str
    user_name: str
    project_id: str | None
    roles: tuple[str, ...]
    is_admin_project: bool
    project_name: str | None = None
    user_domain_id: str | None = None
    project_domain_id: str | None = None
    token: str | None = field(default=None, repr=False)


class Login(Protocol):
    def identify(self, request: Request, project: str) -> Caller:
        """Raises falcon's HTTPUnauthorized, or a HeatLikeError. `project` is the one in the URL."""

    def projects(self, caller: Caller) -> list[str]:
        """Those that the login names. It may reach others too."""
