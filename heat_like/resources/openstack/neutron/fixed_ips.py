"""The addresses of a port, or of a router's gateway."""

from typing import Any

from heat_like.resources.contract import Done, NotYet, Progress, Step
from heat_like.resources.openstack.api import FLOATING_IPS, PORTS, SUBNETS, Api, Object
from heat_like.resources.openstack.base import agrees
from heat_like.resources.openstack.neutron.base import records, without_blanks
from heat_like.resources.openstack.neutron.values import canonical
from heat_like.resources.schema import List, String


def schema(description: str) -> List:
    return records(
        description,
        subnet=String("The subnet of the address.", constraint="neutron.subnet", formerly=["subnet_id"]),
        ip_address=String("The address. By default, a free one.", constraint="ip_addr"),
    )


def for_api(items: list[Object] | None) -> list[Object] | None:
    """Takes ids for names. None if the choice is left to the cloud."""
    fields = [{"subnet_id": item.get("subnet"), "ip_address": item.get("ip_address")} for item in items or ()]
    return [asked for item in fields if (asked := without_blanks(item))] or None


def as_property(actual: list[Object]) -> list[Object]:
    return [{"subnet": item["subnet_id"], "ip_address": item["ip_address"]} for item in actual]


def are_held(api: Api, sent: list[Object] | None, actual: list[Object]) -> bool:
    if sent is None:
        return True
    others = list(actual)
    for item in sorted(sent, key=lambda item: "ip_address" not in item):
        if (match := next((one for one in others if agrees(canonical(item), canonical(one))), None)) is None:
            return False
        others.remove(match)
    return all(_is_unasked(api, other) for other in others)


def chosen(items: Any) -> set[str]:
    """The addresses that a property names. Any part of it may be unknown."""
    addresses = [item.get("ip_address") for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    return {canonical(address) for address in addresses if address and isinstance(address, str)}


def take_over(api: Api, step: Step, sent: list[Object] | None) -> Progress:
    """Give the step's port its addresses, which the displaced port may have. Their floating IPs follow them.

    Neutron keeps an address that has a floating IP, so those are taken off, but only once their ids are committed.
    """
    addresses = chosen(sent)
    if "floating_ips" not in step.data:
        listed = api.list(FLOATING_IPS, port_id=step.displaced)
        following = {one["id"]: one["fixed_ip_address"] for one in listed if one["fixed_ip_address"] in addresses}
        return NotYet(data={"floating_ips": following}, after=0)
    rival, own = api.get(PORTS, str(step.displaced)), api.get(PORTS, str(step.physical_id))
    if not (rival and own) or rival["network_id"] == own["network_id"]:
        moving = {key: address for key, address in step.data["floating_ips"].items() if api.get(FLOATING_IPS, key)}
    else:
        rival, moving = None, {}
    kept = [one for one in rival["fixed_ips"] if one["ip_address"] not in addresses] if rival else []
    if rival and kept != rival["fixed_ips"]:
        for floating_ip in moving:
            api.update(FLOATING_IPS, floating_ip, {"port_id": None})
        api.update(PORTS, rival["id"], {"fixed_ips": [one for one in kept if not _is_unasked(api, one)]})
    api.update(PORTS, str(step.physical_id), {"fixed_ips": sent})
    for floating_ip, address in moving.items():
        api.update(FLOATING_IPS, floating_ip, {"port_id": step.physical_id, "fixed_ip_address": address})
    return Done(data={})


def _is_unasked(api: Api, fixed_ip: Object) -> bool:
    """Every port gets an address on each of its network's subnets that configure themselves."""
    if ":" not in fixed_ip["ip_address"]:
        return False
    subnet = api.get(SUBNETS, fixed_ip["subnet_id"]) or {}
    return bool({subnet.get("ipv6_address_mode"), subnet.get("ipv6_ra_mode")} & {"slaac", "dhcpv6-stateless"})
