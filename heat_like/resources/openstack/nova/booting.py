"""The call that creates a server, and what must be there before it."""

import base64

from heat_like.resources.contract import NotYet, Step
from heat_like.resources.openstack.api import COMPUTE, SERVERS, Api, Object
from heat_like.resources.openstack.base import with_ids
from heat_like.resources.openstack.marks import InTags, mark_of
from heat_like.resources.openstack.nova import block_devices, networks, ports, user_data
from heat_like.resources.openstack.nova.fields import MOST_TAGS, metadata_as_text
from heat_like.resources.openstack.nova.networks import Nic
from heat_like.resources.openstack.nova.server_schema import PROPERTIES
from heat_like.template.evaluator.text import as_text

# The last version of the API that takes a personality.
_WITH_PERSONALITY = "2.56"


def boot(api: Api, step: Step) -> NotYet:
    """Gives the server's id, or the step's mark if it must be called again."""
    properties = step.properties
    fields, nics = _fields(api, step), networks.nics_of(api, properties["networks"])
    if waiting := ports.take_from(api, step.displaced, nics):
        return NotYet(mark_of(step.token), waiting_for=waiting.waiting_for)
    fields["networks"] = networks.allocation(properties["networks"]) or _interfaces(api, step, nics)
    if nics and all(nic.port or nic.is_beyond_nova for nic in nics):
        fields.pop("security_groups", None)
    request = {"server": InTags().put(fields, step.token), "os:scheduler_hints": properties["scheduler_hints"] or {}}
    version: Object = {"microversion": _WITH_PERSONALITY} if "personality" in fields else {}
    return NotYet(api.call(COMPUTE, "POST", SERVERS.path, request, **version)["server"]["id"], after=0)


def _fields(api: Api, step: Step) -> Object:
    properties, boot_data = step.properties, user_data.encoded(step)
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
        "tags": (properties["tags"] or [])[: MOST_TAGS - 1],
        "user_data": boot_data,
        "config_drive": properties["config_drive"],
        "OS-DCF:diskConfig": properties["diskConfig"],
        "personality": [
            {"path": path, "contents": base64.b64encode(as_text(text).encode()).decode()} for path, text in files
        ],
    }
    return {key: value for key, value in fields.items() if value} | block_devices.fields_of(resolved)


def _interfaces(api: Api, step: Step, nics: list[Nic]) -> list[Object]:
    made = ports.made_for(api, step.token) if any(nic.is_beyond_nova for nic in nics) else []
    interfaces = []
    for index, nic in enumerate(nics):
        port_id = ports.provide(api, step, step.token, index, nic, made)["id"] if nic.is_beyond_nova else nic.port
        fields = {"port": port_id} if port_id else {"uuid": nic.network, "fixed_ip": nic.fixed_ip}
        interfaces.append({key: value for key, value in (fields | {"tag": nic.tag}).items() if value})
    return interfaces
