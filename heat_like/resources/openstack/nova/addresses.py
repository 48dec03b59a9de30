"""How a server is reached. Addresses come from Neutron, because Nova hears of a floating IP only some time later."""

from typing import Any

from heat_like.resources.openstack.api import COMPUTE, NETWORKS, SERVERS, SUBNETS, Api, Object
from heat_like.resources.openstack.nova import ports

FIXED, FLOATING, KIND = "fixed", "floating", "OS-EXT-IPS:type"
_MAC = "OS-EXT-IPS-MAC:mac_addr"
_CONSOLES = {
    "novnc": "vnc",
    "xvpvnc": "vnc",
    "spice-html5": "spice",
    "rdp-html5": "rdp",
    "serial": "serial",
    "webmks": "mks",
}


def addresses_of(api: Api, server: Object) -> list[Object]:
    """In the order of its interfaces, each with the ids of its network and subnets."""
    macs = [address.get(_MAC) for addresses in server.get("addresses", {}).values() for address in addresses]
    attached = ports.attached_to(api, server["id"])
    attached.sort(key=lambda port: [*macs, port["mac_address"]].index(port["mac_address"]))
    floating_ips, found = ports.floating_ips_on(api, attached), []
    for port in attached:
        subnets = list(dict.fromkeys(address["subnet_id"] for address in port["fixed_ips"]))
        common = {_MAC: port["mac_address"], "port": port["id"], "network": port["network_id"], "subnets": subnets}
        addresses = [(FIXED, address["ip_address"]) for address in port["fixed_ips"]]
        addresses += [(FLOATING, one["floating_ip_address"]) for one in floating_ips if one["port_id"] == port["id"]]
        found += [{"addr": addr, "version": 6 if ":" in addr else 4, KIND: kind} | common for kind, addr in addresses]
    return found


def by_network(api: Api, addresses: list[Object], *, in_detail: bool) -> dict[str, list[Any]]:
    """Each network is there under its name and under its id."""
    networks = {key: api.get(NETWORKS, key) for key in {address["network"] for address in addresses}}
    subnet_ids = {key for address in addresses for key in address["subnets"]} if in_detail else ()
    subnets = {key: api.get(SUBNETS, key) for key in subnet_ids}
    grouped: dict[str, list[Any]] = {}
    for address in addresses:
        network, item = networks[address["network"]], address["addr"]
        if in_detail:
            item = address | {"network": network, "subnets": [subnets[key] for key in address["subnets"]]}
        for key in filter(None, [network and network["name"], address["network"]]):
            grouped.setdefault(str(key), []).append(item)
    return grouped


def console_urls(api: Api, server_id: str) -> dict[str, str]:
    """A cloud has few of the kinds. For the others there is Nova's reason, as in Heat."""
    from openstack.exceptions import HttpException

    urls = {}
    for kind, protocol in _CONSOLES.items():
        request = {"remote_console": {"protocol": protocol, "type": kind}}
        try:
            answer = api.call(COMPUTE, "POST", SERVERS.path_of(server_id, "remote-consoles"), request)
            urls[kind] = answer["remote_console"]["url"]
        except HttpException as error:
            if error.status_code not in (400, 403, 409, 501):
                raise
            urls[kind] = f"Cannot get console url: {error.details}"
    return urls
