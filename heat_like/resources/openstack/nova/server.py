"""OS::Nova::Server."""

import base64
import json
from collections.abc import Hashable, Iterable
from typing import Any

from heat_like.resources.contract import Done, NotYet, Progress, Step, StepFailed, TryAgain
from heat_like.resources.openstack.api import COMPUTE, PORTS, SERVERS, Api, Object
from heat_like.resources.openstack.base import OpenStackObject, api_of, with_ids
from heat_like.resources.openstack.marks import InTags, mark_of
from heat_like.resources.openstack.nova import addresses, block_devices, networks, ports, updates, user_data
from heat_like.resources.openstack.nova.fields import TASK, act, is_busy, metadata_as_text, put_part, why_it_failed
from heat_like.resources.openstack.nova.networks import Nic
from heat_like.resources.openstack.nova.server_schema import ATTRIBUTES, NIC, PROPERTIES, REBUILD, REPLACE
from heat_like.resources.software import shown_config
from heat_like.template.function import BadValue
from heat_like.template.problems import UNSUPPORTED
from heat_like.template.text import as_text

# The last versions of the API that give the id of a server's flavor, and that take a personality.
_WITH_FLAVOR_ID, _WITH_PERSONALITY = "2.46", "2.56"
_MOST_TAGS, _LONGEST_TAG, _LONGEST_METADATA = 50, 60, 255
_MARK_PREFIX = mark_of("")


class Server(OpenStackObject):
    """A virtual machine. While it has only ports, or waits for another server's, its id is the mark of its create."""

    kind, mark = SERVERS, InTags()
    properties, attributes = PROPERTIES, ATTRIBUTES
    api_names = {"instance_name": "OS-EXT-SRV-ATTR:instance_name"}

    def validate(self, properties: dict[str, Any]) -> None:
        block_devices.validate(properties)
        networks.validate(properties)
        user_data.validate(properties)
        for key, value in metadata_as_text(properties["metadata"]).items():
            if max(len(key), len(value)) > _LONGEST_METADATA:
                raise BadValue(f"the metadata {{}} is longer than {_LONGEST_METADATA} characters", key)
        if len(tags := properties["tags"] or ()) > _MOST_TAGS:
            raise BadValue(f"a server has at most {_MOST_TAGS} tags")
        for tag in tags:
            if not 0 < len(tag) <= _LONGEST_TAG or set(tag) & set(",/"):
                raise BadValue(f"the tag {{}} must have 1 to {_LONGEST_TAG} characters, and no comma or slash", tag)
        if any(properties["deployment_swift_data"].values()):
            raise BadValue(
                "deployment_swift_data is not supported: deployments are not kept in Swift", kind=UNSUPPORTED
            )

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        # A rebuild leaves a boot volume as it is, so it would change nothing.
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
        return bool(networks.exclusive_claims(old) & networks.exclusive_claims(new))

    def awaits(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        for entry in networks.known_entries(properties):
            yield "subnet of", entry["network"]

    def prepare(self, step: Step) -> dict[str, Any]:
        return user_data.prepared(step)

    def metadata(self, step: Step) -> dict[str, Any]:
        if not (settings := user_data.agent_settings(step)):
            return {}
        configs = step.engine.server_configs(str(step.physical_id))
        return {"deployments": list(map(shown_config, configs)), "os-collect-config": settings}

    def create(self, step: Step) -> Progress:
        api = api_of(step)
        fields, nics = self.creation(api, step), networks.nics_of(api, step.properties["networks"])
        if waiting := ports.take_from(api, step.displaced, nics):
            return NotYet(mark_of(step.token), waiting_for=waiting.waiting_for)
        fields["networks"] = networks.allocation(step.properties["networks"]) or self._interfaces(api, step, nics)
        if nics and all(nic.port or nic.is_beyond_nova for nic in nics):
            fields.pop("security_groups", None)
        request = {
            "server": self.mark.put(fields, step.token),
            "os:scheduler_hints": step.properties["scheduler_hints"] or {},
        }
        version = {"microversion": _WITH_PERSONALITY} if "personality" in fields else {}
        return NotYet(api.call(COMPUTE, "POST", SERVERS.path, request, **version)["server"]["id"], after=0)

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
        return Done(data={"agent": user_data.agent_settings(step), "heats_ports": _heats_ports(step.data)})

    def update(self, step: Step) -> Progress:
        return updates.begin(api_of(step), step, self.changed(step))

    def poll_update(self, step: Step) -> Progress:
        api = api_of(step)
        return self.waiting(server := self.require(api, step)) or updates.advance(api, step, server)

    def delete(self, step: Step) -> Progress:
        api = api_of(step)
        entries = networks.known_entries(step.properties)
        for server in self._remains(api, step):
            # Its tag is the last trace of the token of a create that did not finish.
            for tag in server.get("tags", ()):
                if tag.startswith(_MARK_PREFIX) and tag != step.physical_id:
                    ports.hand_over(api, tag.removeprefix(_MARK_PREFIX), server["id"])
            ports.dissociate(api, server["id"], [entry["floating_ip"] for entry in entries if entry["floating_ip"]])
            api.delete(SERVERS, server["id"])
        return NotYet(after=0)

    def poll_delete(self, step: Step) -> Progress:
        api = api_of(step)
        for server in (remains := self._remains(api, step)):
            if server["status"] == "SOFT_DELETED" and not server.get(TASK):
                act(api, server["id"], "forceDelete")  # or it would hold its ports and volumes for days
            elif not server.get(TASK) and (fault := self.fault(server)):
                raise TryAgain(fault)
        if remains:
            return NotYet(waiting_for="the server to be deleted")
        given = [entry["port"] for entry in networks.known_entries(step.properties)]
        ports.delete_unused(api, str(step.physical_id).removeprefix(_MARK_PREFIX), keeping=given)
        for port_id in step.data.get("heats_ports", ()):
            if (port := api.get(PORTS, port_id)) and port["device_id"] in ("", step.physical_id):
                api.delete(PORTS, port_id)
        return Done()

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

    def creation(self, api: Api, step: Step) -> Object:
        properties = step.properties
        names = ("image", "flavor", "key_name", *block_devices.MAPPINGS)
        resolved = {name: with_ids(api, PROPERTIES[name], properties[name]) for name in names if properties[name]}
        files = properties["personality"].items()
        fields = {
            "name": properties["name"] or step.physical_name,
            "imageRef": resolved.get("image"),
            "flavorRef": resolved["flavor"],
            "key_name": resolved.get("key_name"),
            "adminPass": properties["admin_pass"],
            "availability_zone": properties["availability_zone"],
            "security_groups": [{"name": group} for group in properties["security_groups"] if group],
            "metadata": metadata_as_text(properties["metadata"]),
            # The mark needs a place. All are set once it has booted.
            "tags": (properties["tags"] or [])[: _MOST_TAGS - 1],
            "user_data": user_data.encoded(step),
            "config_drive": properties["config_drive"],
            "OS-DCF:diskConfig": properties["diskConfig"],
            "personality": [
                {"path": path, "contents": base64.b64encode(as_text(text).encode()).decode()} for path, text in files
            ],
        }
        return {key: value for key, value in fields.items() if value} | block_devices.fields_of(resolved)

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
            actual |= self._read_networks(api, step)
        return actual

    def fetch(self, api: Api, step: Step) -> Object | None:
        server = api.get(SERVERS, str(step.physical_id), microversion=_WITH_FLAVOR_ID)
        return None if server is None or server["status"] in ("DELETED", "SOFT_DELETED") else server

    def waiting(self, found: Object) -> NotYet | None:
        if is_busy(found):
            return NotYet(waiting_for=f"the server, which is {found.get(TASK) or 'building'}")
        return super().waiting(found)

    def _interfaces(self, api: Api, step: Step, nics: list[Nic]) -> list[Object]:
        made = ports.made_for(api, step.token) if any(nic.is_beyond_nova for nic in nics) else []
        interfaces = []
        for index, nic in enumerate(nics):
            port_id = ports.provide(api, step, step.token, index, nic, made)["id"] if nic.is_beyond_nova else nic.port
            fields = {"port": port_id} if port_id else {"uuid": nic.network, "fixed_ip": nic.fixed_ip}
            interfaces.append({key: value for key, value in (fields | {"tag": nic.tag}).items() if value})
        return interfaces

    def _read_networks(self, api: Api, step: Step) -> dict[str, Any]:
        """An entry whose port is missing is left out, and a port that no entry asks for is added."""
        entries, attached = step.properties["networks"], ports.attached_to(api, str(step.physical_id))
        try:
            nics = networks.nics_of(api, entries)
        except BadValue:  # what it named has been renamed or deleted, which says nothing of this server
            return {}
        pairs = networks.paired(nics, attached)
        floating_ips = ports.floating_ips_on(api, attached) if any(nic.floating_ip for nic in nics) else []
        actual = [
            networks.as_observed(entry, nic, port, floating_ips)
            for entry, nic, port in zip(entries, nics, pairs, strict=False)
            if port
        ]
        blank = dict.fromkeys(NIC.fields or ())
        actual += [blank | {"port": port["id"]} for port in attached if port not in pairs]
        return {"networks": actual or [blank | {"allocate_network": networks.NONE}]}

    def _remains(self, api: Api, step: Step) -> list[Object]:
        if (physical_id := str(step.physical_id)).startswith(_MARK_PREFIX):
            return list(api.list(SERVERS, tags=physical_id))
        return [server] if (server := api.get(SERVERS, physical_id)) and server["status"] != "DELETED" else []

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


def _heats_ports(data: dict[str, Any]) -> list[str]:
    """The ports that Heat made for a server, as its export lists them."""
    try:
        return [str(port["id"]) for port in json.loads(data["internal_ports"])]
    except (LookupError, TypeError, ValueError):
        return [str(port_id) for port_id in data.get("heats_ports") or ()]
