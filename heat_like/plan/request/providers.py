"""How the TOSCA of a tree is read: as it is, or translated for the provider that was named."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict

from heat_like.errors import HeatLikeError
from heat_like.settings import HOST_PARAMETERS, PROVIDERS
from heat_like.template.problems import MALFORMED

if TYPE_CHECKING:
    from heat_like.plan.request.inputs import StackSource
    from heat_like.template.tosca.dialect import Dialect


class SshAccess(TypedDict, total=False):
    """The servers of a translated topology get the `public_key`. Operations reach them at `host_parameter`."""

    public_key: str
    host_parameter: str


def check_provider(name: str) -> None:
    if name not in PROVIDERS:
        from heat_like.translate.mapping.provider import load_provider

        load_provider(name)


def access_after(stored: dict[str, str] | None, source: StackSource) -> dict[str, str] | None:
    """A stack keeps what a request does not give. None while no provider has been named."""
    given: Any = source.get("ssh_access", {})
    if stored is None and (given is None or not source.get("provider")):
        if given:
            raise HeatLikeError("a public key and a host parameter are for TOSCA on a provider: name one", MALFORMED)
        return None
    access = (stored or {}) | {
        name: value for name, value in (given or {}).items() if name in SshAccess.__annotations__
    }
    if access.get("host_parameter", HOST_PARAMETERS[0]) not in HOST_PARAMETERS:
        raise HeatLikeError(f"host_parameter must be one of: {', '.join(HOST_PARAMETERS)}", MALFORMED)
    if not isinstance(access.get("public_key", ""), str):
        raise HeatLikeError("public_key must be text", MALFORMED)
    return access


def dialect_of(
    provider: str, access: Mapping[str, str] | None, first_names: Mapping[str, Mapping[str, str]] = {}
) -> Callable[[], Dialect] | None:
    """Nothing is translated without `access`, which may be empty."""

    def dialect() -> Dialect:
        from heat_like.translate.deployment import Deployment

        return Deployment(provider, access or {}, first_names)

    return None if access is None else dialect
