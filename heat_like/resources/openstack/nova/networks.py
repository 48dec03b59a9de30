"""A server's `networks`: what each entry asks for, and which port answers it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from heat_like.resources.openstack.api import NETWORK, NETWORKS, PORTS, SUBNETS, Api, Object
from heat_like.resources.openstack.base import agrees, with_ids
from heat_like.resources.openstack.neutron.values import canonical
from heat_like.resources.openstack.nova.server_schema import NIC
from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import UNSUPPORTED

AUTO, NONE = "auto", "none"
EXTRAS = "port_extra_properties"


@dataclass
class Nic:
    """An entry with ids for its names. `extras` are fields of a port, as Neutron names them."""

    network: str | None = None
    subnet: str | None = None
    fixed_ip: str | None = None
    port: str | None = None
    floating_ip: str | None = None
    tag: str | None = None
    extras: Object = field(default_factory=dict)

    @property
    def is_beyond_nova(self) -> bool:
        """Whether it needs a port that Nova cannot make."""
        return not self.port and bool(self.subnet or self.extras)

    @property
    def address(self) -> Object:
        """As an item of a port's `fixed_ips`."""
        return {key: value for key, value in (("subnet_id", self.subnet), ("ip_address", self.fixed_ip)) if value}

    def fits(self, port: Object) -> bool:
        if self.port:
            return bool(port["id"] == self.port)
        has_address = not self.address or any(agrees(self.address, address) for address in port["fixed_ips"])
        return port["network_id"] == self.network and has_address

    def clashes_with(self, port: Object) -> bool:
        """Whether that port of another server is, or holds, something that only one can have."""
        has_mac = port["network_id"] == self.network and port["mac_address"] == self.extras.get("mac_address")
        return has_mac or (bool(self.port or self.fixed_ip) and self.fits(port))


def validate(properties: dict[str, Any]) -> None:
    entries = properties["networks"] or []
    for entry in entries:
        given, extras = {name for name, value in entry.items() if value}, entry[EXTRAS] or {}
        if "allocate_network" in given and len(given) + len(entries) > 2:
            raise BadValue("allocate_network must stand alone in networks")
        if given.isdisjoint({"network", "subnet", "port", "allocate_network"}):
            raise BadValue("each entry of networks needs a network, a subnet, a port or allocate_network")
        if "port" in given and "fixed_ip" in given:
            raise BadValue("an entry of networks cannot have both a port and a fixed_ip")
        if "port" in given and any(properties["security_groups"]):
            raise BadValue("security_groups cannot go with a port in networks: give the groups to the port")
        if "port" in given and extras:
            raise BadValue(f"{EXTRAS} is not applied to a port that exists", kind=UNSUPPORTED)
        if extras.get("no_fixed_ips") and "fixed_ip" in given:
            raise BadValue("an entry of networks cannot have both no_fixed_ips and a fixed_ip")
        if "description" in (extras.get("value_specs") or {}):
            raise BadValue("the description of a server's own port says whose it is", kind=UNSUPPORTED)


def allocation(entries: list[Object] | None) -> str | None:
    """AUTO or NONE, unless the entries name the interfaces."""
    return entries[0].get("allocate_network") if entries else AUTO


def known_entries(properties: dict[str, Any]) -> list[Object]:
    entries = properties.get("networks")
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def exclusive_claims(properties: dict[str, Any]) -> set[str]:
    """What two servers cannot have at once."""
    claims = []
    for entry in known_entries(properties):
        extras = entry[EXTRAS] if isinstance(entry.get(EXTRAS), dict) else {}
        claims += [entry.get("port"), entry.get("fixed_ip"), entry.get("floating_ip"), extras.get("mac_address")]
    return {canonical(claim) for claim in claims if claim and isinstance(claim, str)}


def nics_of(api: Api, entries: list[Object] | None) -> list[Nic]:
    return [] if allocation(entries) else [nic_of(api, entry) for entry in entries or ()]


def nic_of(api: Api, entry: Object) -> Nic:
    fields = {name: value for name, value in with_ids(api, NIC, entry).items() if value}
    extras = _port_fields(fields.pop(EXTRAS, {}))
    nic = Nic(**fields, extras=extras)
    nic.fixed_ip = canonical(nic.fixed_ip)
    if nic.port and (nic.network or nic.subnet):
        if (port := api.get(PORTS, nic.port)) and not Nic(nic.network or port["network_id"], nic.subnet).fits(port):
            raise BadValue("the port {} is not on the network and subnet that are given with it", entry["port"])
    elif nic.subnet and not nic.network:
        nic.network = (api.get(SUBNETS, nic.subnet) or {}).get("network_id")
    return nic


def nics_still_there(api: Api, entries: list[Object] | None) -> list[Nic]:
    """For entries of the past, which may name what has been deleted since."""
    nics = []
    for entry in [] if allocation(entries) else entries or []:
        for remains in (entry, entry | {"floating_ip": None}):
            try:
                nics.append(nic_of(api, remains))
                break
            except BadValue:
                continue
    return nics


def automatic_nic(api: Api) -> Nic:
    """The network that Nova chooses for `auto`. It does so only when a server boots."""
    usable = {
        one["id"] for scope in ({"project_id": api.project_id}, {"shared": True}) for one in api.list(NETWORKS, **scope)
    }
    if len(usable) > 1:
        raise BadValue("the project has more than one network: name one in networks")
    if usable:
        return Nic(usable.pop())
    return Nic(api.call(NETWORK, "GET", f"/auto-allocated-topology/{api.project_id}")["auto_allocated_topology"]["id"])


def paired(nics: Sequence[Nic], ports: Iterable[Object]) -> list[Object | None]:
    """The port of each, if it has one. The most demanding choose first, and the oldest port that will do."""
    free, found = sorted(ports, key=lambda port: port.get("created_at", "")), dict[int, Object]()

    def demands(index: int) -> list[bool]:
        nic = nics[index]
        return [bool(demand) for demand in (nic.port, nic.fixed_ip, nic.subnet, nic.extras)]

    for index in sorted(range(len(nics)), key=demands, reverse=True):
        if fitting := [port for port in free if nics[index].fits(port)]:
            found[index] = next((port for port in fitting if agrees(nics[index].extras, port)), fitting[0])
            free.remove(found[index])
    return [found.get(index) for index in range(len(nics))]


def entry_for(port: Object | None) -> Object:
    """For a port that no entry asks for, or for having none.

    No template gives a port with a `fixed_ip`, so an update can tell this from a port that the user gave.
    """
    blank = dict.fromkeys(NIC.fields or ())
    if port is None:
        return blank | {"allocate_network": NONE}
    return blank | {"port": port["id"], "fixed_ip": next((one["ip_address"] for one in port["fixed_ips"]), None)}


def as_observed(entry: Object, nic: Nic, port: Object, floating_ips: list[Object]) -> Object:
    """The entry as it is written, but for what its port does not have."""
    entry = dict(entry)
    if nic.floating_ip and nic.floating_ip not in (one["id"] for one in floating_ips if one["port_id"] == port["id"]):
        entry["floating_ip"] = None
    # Only an administrator is shown some fields.
    differing = {key: port[key] for key, value in nic.extras.items() if key in port and not agrees(value, port[key])}
    if "qos_policy_id" in differing:
        differing["qos_policy"] = differing.pop("qos_policy_id")
    if differing:
        named = {key: differing.pop(key) for key in list(differing) if key in entry[EXTRAS]}
        entry[EXTRAS] = entry[EXTRAS] | named | {"value_specs": (entry[EXTRAS]["value_specs"] or {}) | differing}
    return entry


def _port_fields(extras: Object) -> Object:
    fields = {name: value for name, value in extras.items() if value != ""}
    if "qos_policy" in fields:
        fields["qos_policy_id"] = fields.pop("qos_policy")
    fields |= {name: canonical(fields[name]) for name in ("mac_address", "allowed_address_pairs") if name in fields}
    if fields.pop("no_fixed_ips", False):
        fields["fixed_ips"] = []
    return (fields | specs) if (specs := fields.pop("value_specs", None)) else fields
