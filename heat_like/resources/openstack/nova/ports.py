"""The ports of a server: those that are made for it, and those that it takes from the server that it replaces.

A port that is made here keeps a mark in its description for life, and only a port with that mark is ever deleted.
The mark is the create's token until the server has an id, and that id from then on.
"""

import json
from collections.abc import Iterable, Sequence

from heat_like.resources.contract import NotYet, Step
from heat_like.resources.openstack.api import COMPUTE, FLOATING_IPS, PORTS, SERVERS, Api, Object
from heat_like.resources.openstack.lookups import NEUTRON_SECURITY_GROUP
from heat_like.resources.openstack.marks import mark_of
from heat_like.resources.openstack.nova import networks
from heat_like.resources.openstack.nova.networks import Nic

_LONGEST_NAME = 255


def attached_to(api: Api, server_id: str) -> list[Object]:
    return list(api.list(PORTS, device_id=server_id))


def is_made_for(port: Object, owner: str) -> bool:
    return port.get("description") == mark_of(owner)


def made_for(api: Api, owner: str) -> list[Object]:
    """`owner` is a token or a server's id."""
    return [port for port in api.list(PORTS, description=mark_of(owner)) if is_made_for(port, owner)]


def read_networks(api: Api, server_id: str, entries: list[Object]) -> list[Object]:
    """An entry whose port is missing is left out, and a port that no entry asks for is added."""
    nics, attached = networks.nics_of(api, entries), attached_to(api, server_id)
    pairs = networks.paired(nics, attached)
    floating_ips = floating_ips_on(api, attached) if any(nic.floating_ip for nic in nics) else []
    actual = [
        networks.as_observed(entry, nic, port, floating_ips)
        for entry, nic, port in zip(entries, nics, pairs, strict=False)
        if port
    ]
    return actual + [networks.entry_for(port) for port in attached if port not in pairs] or [networks.entry_for(None)]


def provide(api: Api, step: Step, owner: str, index: int, nic: Nic, spare: Iterable[Object]) -> Object:
    """A port for that entry of `networks`: one of `spare` that an earlier visit made for it, or else a new one."""
    name = f"{step.name}-port-{index}"[-_LONGEST_NAME:]
    if found := next((port for port in spare if port["name"] == name), None):
        return found
    fields: Object = {"network_id": nic.network, "name": name}
    if nic.address:
        fields["fixed_ips"] = [nic.address]
    groups = list(filter(None, step.properties["security_groups"]))
    if groups and nic.extras.get("port_security_enabled") is not False:
        fields["security_groups"] = [NEUTRON_SECURITY_GROUP.id_of(api, group) for group in groups]
    return api.create(PORTS, fields | nic.extras | {"name": name, "description": mark_of(owner)})


def hand_over(api: Api, token: str, server_id: str) -> None:
    """A create that was sent twice has two servers with one token, so the other's ports are left alone."""
    for port in made_for(api, token):
        if port["device_id"] in ("", server_id):
            api.update(PORTS, port["id"], {"description": mark_of(server_id)})


def claim_from_heat(api: Api, step: Step) -> None:
    """Mark the ports that Heat made for an adopted server, which its export lists."""
    try:
        port_ids = [str(port["id"]) for port in json.loads(step.data["internal_ports"])]
    except (LookupError, TypeError, ValueError):
        return
    for port_id in port_ids:
        if (port := api.get(PORTS, port_id)) and port["device_id"] in ("", step.physical_id):
            api.update(PORTS, port_id, {"description": mark_of(str(step.physical_id))})


def delete_unused(api: Api, owner: str, keeping: Sequence[str | None] = ()) -> None:
    for port in made_for(api, owner):
        if port["id"] not in keeping and port["device_id"] in ("", owner):
            api.delete(PORTS, port["id"])


def attach(api: Api, server_id: str, port_id: str, tag: str | None) -> None:
    attachment = {"port_id": port_id} | ({"tag": tag} if tag else {})
    api.call(COMPUTE, "POST", SERVERS.path_of(server_id, "os-interface"), {"interfaceAttachment": attachment})


def detach(api: Api, server_id: str, port_ids: Iterable[str]) -> None:
    """It takes a while, and may be asked for again meanwhile. Nova deletes a port that it made itself."""
    for port_id in port_ids:
        api.call(COMPUTE, "DELETE", SERVERS.path_of(server_id, "os-interface", port_id), missing_ok=True)


def take_from(api: Api, other_id: str | None, nics: Sequence[Nic]) -> NotYet | None:
    """Have the other server give up what these need. None once it has."""
    if other_id is None:
        return None
    if held := [port["id"] for port in attached_to(api, other_id) if any(nic.clashes_with(port) for nic in nics)]:
        if (api.get(SERVERS, other_id) or {}).get("status") == "ERROR":
            api.delete(SERVERS, other_id)  # Nova detaches nothing from it, and no rollback could use it
        else:
            detach(api, other_id, held)
        return NotYet(waiting_for=f"the server {other_id} to give up its ports")
    for port in made_for(api, other_id):
        if any(nic.clashes_with(port) for nic in nics if not nic.port):
            api.delete(PORTS, port["id"])
    return None


def floating_ips_on(api: Api, ports: Sequence[Object]) -> list[Object]:
    return list(api.list(FLOATING_IPS, port_id=[port["id"] for port in ports])) if ports else []


def associate(api: Api, floating_ip: str, port_id: str | None) -> None:
    api.update(FLOATING_IPS, floating_ip, {"port_id": port_id})


def dissociate(api: Api, server_id: str, floating_ips: Sequence[str]) -> None:
    """Only those that still lead to this server."""
    for floating_ip in floating_ips_on(api, attached_to(api, server_id)) if floating_ips else ():
        if floating_ip["id"] in floating_ips:
            associate(api, floating_ip["id"], None)
