"""What the engine offers to the built-in types that run inside it. It is not part of the plug-in interface."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from heat_like.template.scope import Identity

if TYPE_CHECKING:
    from heat_like.records import Config, Deployment

# What a URL's token allows.
TO_SIGNAL, TO_READ_METADATA = "signal", "metadata"


@dataclass
class Signalled:
    """What a signal did. `reason` goes into its event. `resizes` has a group take up its new data."""

    reason: str
    data: dict[str, Any] | None = None
    resizes: bool = False


class Facilities(Protocol):
    """They act for one resource. What is stored through them is committed with that resource's row."""

    @property
    def stack(self) -> Identity: ...

    @property
    def metadata(self) -> dict[str, Any]:
        """The resource's `metadata` section."""

    def url(self, purpose: str) -> str:
        """A URL that lets its bearer signal this resource, or read its metadata, and nothing else."""

    def neighbour(self, reference: str) -> dict[str, Any] | None:
        """The data of the resource of the same tree that has this physical id or signal URL."""

    def forward(self, reference: str, body: Any) -> Signalled:
        """Hand a signal on to such a resource."""

    def config(self, config_id: str) -> Config | None: ...

    def put_config(self, config_id: str, config: Config | None) -> None:
        """None deletes it."""

    def deployment(self, deployment_id: str) -> Deployment | None: ...

    def put_deployment(self, deployment_id: str, deployment: Deployment | None) -> None: ...

    def server_configs(self, server_id: str) -> list[Config]: ...
