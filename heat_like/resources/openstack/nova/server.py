"""OS::Nova::Server."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import Any

from heat_like.resources.contract import Done, NotYet, Progress, Step, StepFailed, TryAgain
from heat_like.resources.openstack.api import SERVERS, Api, Object
from heat_like.resources.openstack.base import OpenStackObject, api_of
from heat_like.resources.openstack.marks import InTags, mark_of
from heat_like.resources.openstack.neutron.ordering import GATEWAY, INTERFACE, subnets_of
from heat_like.resources.openstack.nova import (
    addresses,
    block_devices,
    booting,
    deletion,
    fields,
    networks,
    ports,
    updates,
    user_data,
)
from heat_like.resources.openstack.nova.fields import TASK, act, is_busy, metadata_as_text, put_part, why_it_failed
from heat_like.resources.openstack.nova.server_schema import ATTRIBUTES, PROPERTIES, REBUILD, REPLACE
from heat_like.resources.software import agent_metadata
from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import UNSUPPORTED

# The last version of the API that gives the id of a server's flavor.
_WITH_FLAVOR_ID = "2.46"


class Server(OpenStackObject):
    """A virtual machine.

    While it has only ports, or waits for another server's, its id is the mark of its create.
    """

    kind, mark = SERVERS, InTags()
    properties, attributes = PROPERTIES, ATTRIBUTES
    api_names = {"instance_name": "OS-EXT-SRV-ATTR:instance_name"}

    def validate(self, properties: dict[str, Any]) -> None:
        block_devices.validate(properties)
        networks.validate(properties)
        user_data.validate(properties)
        fields.validate(properties)
        if any(properties["deployment_swift_data"].values()):
            raise BadValue(
                "deployment_swift_data is not supported: deployments are not kept in Swift", kind=UNSUPPORTED
            )

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        """A new `flavor`, `image` or `user_data` replaces it if that one's policy says so. A server without an `image`
        is replaced where its policy says to rebuild, because a rebuild leaves a boot volume as it is.
        """
        can_rebuild = old.get("image") and new.get("image")
        policy = new.get("user_data_update_policy")
        replaces = {
            "flavor": new.get("flavor_update_policy") == REPLACE,
            "image": new.get("image_update_policy") == REPLACE or not can_rebuild,
            "user_data": policy == REPLACE or (policy == REBUILD and not can_rebuild),
        }
        by_policy = [name for name in replaces if replaces[name] and (old.get(name) or "") != (new.get(name) or "")]
        return super().replacing_properties(old, new) + by_policy

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return block_devices.hands_over_volumes(old, new)

    def displaces(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """The old server may have an address by the cloud's choice that the new one asks for."""
        asks_for_address = any(entry.get("fixed_ip") for entry in networks.known_entries(new))
        return asks_for_address or bool(networks.exclusive_claims(old) & networks.exclusive_claims(new))

    def awaits(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        for entry in networks.known_entries(properties):
            yield from subnets_of(entry["network"])
            if entry["floating_ip"]:
                yield from (INTERFACE, GATEWAY)

    def prepare(self, step: Step) -> dict[str, Any]:
        return user_data.prepared(step)

    def metadata(self, step: Step) -> dict[str, Any]:
        settings = user_data.agent_settings(step)
        return agent_metadata(step.engine, str(step.physical_id), settings) if settings else {}

    def create(self, step: Step) -> Progress:
        return booting.boot(api_of(step), step)

    def poll_create(self, step: Step) -> Progress:
        api, server_id = api_of(step), str(step.physical_id)
        if server_id == mark_of(step.token):
            return NotYet(made[0], after=0) if (made := super().find(step)) else self.create(step)
        if (server := self.fetch(api, step)) and is_busy(server):
            return NotYet(waiting_for="the server to boot")
        entries = networks.known_entries(step.properties)
        if any(entry["subnet"] or entry[networks.EXTRAS] for entry in entries):
            ports.hand_over(api, step.token, server_id)
        if waiting := self.waiting(server or self.require(api, step)):
            return waiting
        if any(entry["floating_ip"] for entry in entries):
            nics = networks.nics_of(api, entries)
            for nic, port in zip(nics, networks.paired(nics, ports.attached_to(api, server_id)), strict=True):
                if nic.floating_ip and port:
                    ports.associate(api, nic.floating_ip, port["id"])
        put_part(api, server_id, "tags", step.properties["tags"] or [])
        return Done(data={"agent": step.prepared["agent"]})

    def cancel(self, step: Step) -> None:
        if step.physical_id and step.physical_id != mark_of(step.token):
            ports.hand_over(api_of(step), step.token, step.physical_id)

    def find(self, step: Step) -> list[str]:
        return super().find(step) or ([mark_of(step.token)] if ports.made_for(api_of(step), step.token) else [])

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        return Done(data=step.data | {"agent": user_data.agent_settings(step)})

    def update(self, step: Step) -> Progress:
        return updates.begin(api_of(step), step, self.changed(step))

    def poll_update(self, step: Step) -> Progress:
        api = api_of(step)
        return self.waiting(server := self.require(api, step)) or updates.advance(api, step, server)

    def delete(self, step: Step) -> Progress:
        return deletion.begin(api_of(step), step)

    def poll_delete(self, step: Step) -> Progress:
        return deletion.advance(api_of(step), step, self.fault)

    def suspend(self, step: Step) -> Progress:
        return self._switch(step, "suspend", "ACTIVE")

    def poll_suspend(self, step: Step) -> Progress:
        return self._switched(step, "suspend", "ACTIVE")

    def resume(self, step: Step) -> Progress:
        return self._switch(step, "resume", "SUSPENDED")

    def poll_resume(self, step: Step) -> Progress:
        return self._switched(step, "resume", "SUSPENDED")

    def check(self, step: Step) -> Progress:
        if (server := self.require(api_of(step), step))["status"] != "ACTIVE":
            raise StepFailed(self.fault(server) or f"the server is {server['status']}, not ACTIVE")
        return Done()

    def attribute(self, step: Step, name: str) -> Any:
        if name == "os_collect_config":
            return step.data.get("agent") or {}
        api = api_of(step)
        if "object" not in step.memo:
            step.memo["object"] = api.get(SERVERS, str(step.physical_id))
        if (server := step.memo["object"]) is None:
            return None
        if name == "console_urls":
            return addresses.console_urls(api, server["id"])
        if name in ("addresses", "networks"):
            return addresses.by_network(api, self.addresses(step), in_detail=name == "addresses")
        if name == "first_address":
            return next((address["addr"] for address in self.addresses(step)), "")
        return super().attribute(step, name)

    def addresses(self, step: Step) -> list[Object]:
        if "addresses" not in step.memo:
            server = self.attribute(step, "show")
            step.memo["addresses"] = addresses.addresses_of(api_of(step), server) if server else []
        return list(step.memo["addresses"])

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        wanted = step.properties
        plain = {name: found[name] for name in ("name", "tags") if wanted[name] not in (None, "")}
        plain |= {name: found[name]["id"] for name in ("flavor", "image") if wanted[name] and found[name]}
        actual = super().read_back(api, step, plain)
        sent = metadata_as_text(wanted["metadata"])
        actual["metadata"] = {
            key: wanted["metadata"][key] if sent.get(key) == value else value
            for key, value in found["metadata"].items()
        }
        if networks.allocation(wanted["networks"]) != networks.AUTO:
            with suppress(BadValue):  # what it named has been renamed or deleted, which says nothing of this server
                actual["networks"] = ports.read_networks(api, found["id"], wanted["networks"])
        return actual

    def fetch(self, api: Api, step: Step) -> Object | None:
        server = api.get(SERVERS, str(step.physical_id), microversion=_WITH_FLAVOR_ID)
        return None if server is None or server["status"] in ("DELETED", "SOFT_DELETED") else server

    def waiting(self, found: Object) -> NotYet | None:
        if is_busy(found):
            return NotYet(waiting_for=f"the server, which is {found.get(TASK) or 'building'}")
        return super().waiting(found)

    def _switch(self, step: Step, action: str, from_status: str) -> Progress:
        """A server in another status, such as one that its user has stopped, stays as it is."""
        api = api_of(step)
        if waiting := self.waiting(server := self.require(api, step)):
            raise TryAgain(f"cannot {action} {waiting.waiting_for}")
        if server["status"] != from_status:
            return Done()
        act(api, server["id"], action)
        return NotYet()

    def _switched(self, step: Step, action: str, from_status: str) -> Progress:
        api = api_of(step)
        if waiting := self.waiting(server := self.require(api, step)):
            return waiting
        if server["status"] == from_status:
            raise StepFailed(f"the server did not {action}: {why_it_failed(api, server['id'], action)}")
        return Done()
