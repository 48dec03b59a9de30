"""The engine as one resource's type sees it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from heat_like.engine.stacks.stored_inputs import identity_of
from heat_like.records import Config, Copy, Deployment
from heat_like.resources.contract import StepFailed
from heat_like.resources.facilities import TO_SIGNAL, Signalled
from heat_like.template.scope import Identity

if TYPE_CHECKING:
    from heat_like.engine.stacks.runtime import Runtime


class CopyFacilities:
    __slots__ = ("_copy", "_runtime")

    def __init__(self, runtime: Runtime, copy: Copy) -> None:
        self._runtime, self._copy = runtime, copy

    @property
    def stack(self) -> Identity:
        return identity_of(self._runtime.tree.stacks[self._copy.stack_id])

    @property
    def metadata(self) -> dict[str, Any]:
        return self._copy.details.metadata

    def url(self, purpose: str) -> str:
        api = self._runtime.settings.api
        origin = (
            api.public_url.rstrip("/") or self._runtime.tree.root.definition.origin or f"http://127.0.0.1:{api.port}"
        )
        return f"{origin}/{purpose}/{self._runtime.store.vault.token(purpose, self._copy.id)}"

    def neighbour(self, reference: str) -> dict[str, Any] | None:
        if (other := self._find(reference)) is None:
            return None
        self._runtime.watchers.setdefault(other.id, set()).add(self._copy.id)
        return other.details.data

    def forward(self, reference: str, body: Any) -> Signalled:
        other, deliver = self._find(reference), self._runtime.deliver
        if other is None or deliver is None:
            raise StepFailed(f"this stack has no resource {reference}")
        return deliver(other, body)

    def config(self, config_id: str) -> Config | None:
        config = self._runtime.software.config(config_id)
        self._copy.details.read_hidden |= bool(config and config.body.is_hidden)
        return config

    def put_config(self, config_id: str, config: Config | None) -> None:
        if config:
            config.body.is_hidden |= self._copy.details.read_hidden
        self._runtime.software.changed_configs[config_id] = config

    def deployment(self, deployment_id: str) -> Deployment | None:
        return self._runtime.software.deployment(deployment_id)

    def put_deployment(self, deployment_id: str, deployment: Deployment | None) -> None:
        if deployment:
            deployment.copy_id = self._copy.id
        self._runtime.software.changed_deployments[deployment_id] = deployment

    def server_configs(self, server_id: str) -> list[Config]:
        return self._runtime.software.server_configs(server_id)

    def _find(self, reference: str) -> Copy | None:
        copies = self._runtime.tree.copies()
        if copy_id := self._runtime.store.vault.subject_of(TO_SIGNAL, reference.rpartition("/")[2]):
            return copies.get(copy_id)
        for candidates in (map(copies.get, self._copy.requires), copies.values()):
            if found := next((other for other in candidates if other and other.physical_id == reference), None):
                return found
        return None
