"""Finds the flavor, image, network or other object that a translated topology describes."""

from collections.abc import Iterable

from heat_like.resources.connector import OPENSTACK
from heat_like.resources.contract import Step
from heat_like.resources.finder import Candidate, Finder
from heat_like.resources.openstack import api as apis
from heat_like.resources.openstack.api import Api
from heat_like.resources.openstack.sessions import connect

_KINDS = {
    "subnet": apis.SUBNETS,
    "port": apis.PORTS,
    "router": apis.ROUTERS,
    "security_group": apis.SECURITY_GROUPS,
    "keypair": apis.KEY_PAIRS,
    "server": apis.SERVERS,
    "volume": apis.VOLUMES,
}
# A version such as 7 would be found in these by chance.
_BOOKKEEPING = ("id", "checksum", "file", "self", "schema", "owner", "status", "visibility", "direct_url", "stores")
_BOOKKEEPING_STARTS = (
    "os_hash",
    "os_glance",
    "owner_specified",
    "created_",
    "updated_",
    "image_location",
    "base_image",
)
_NEUTRON_FILTERS = ("id", "name", "device_id", "network_id", "mac_address")


class OpenStackFinder(Finder):
    connector = OPENSTACK

    def candidates(self, step: Step) -> Iterable[Candidate]:
        api, kind, equal = connect(step.login), step.properties["kind"], step.properties["equal"]
        if kind == "flavor":
            return sorted(
                api.list(apis.FLAVORS), key=lambda one: [one[key] for key in ("vcpus", "ram", "disk", "name")]
            )
        if kind == "image":
            return _newest_first(image | {"text": _text_of(image)} for image in api.list(apis.IMAGES, status="active"))
        if kind == "network":
            return _networks(api)
        known = {key: equal[key] for key in _NEUTRON_FILTERS if equal.get(key)}
        listed = api.list(_KINDS[kind], **(known if _KINDS[kind].service == apis.NETWORK else {}))
        return _newest_first(map(_completed, listed))


def _networks(api: Api) -> list[Candidate]:
    """The default external one first, then the project's own, then the oldest. One without a subnet is of no use."""
    blocks: dict[str, list[str]] = {}
    for subnet in api.list(apis.SUBNETS):
        blocks.setdefault(subnet["network_id"], []).append(subnet["cidr"])
    project = api.project_id
    # An admin sees those of all projects.
    usable = (
        one
        for one in api.list(apis.NETWORKS)
        if one["project_id"] == project or one["shared"] or one["router:external"]
    )
    return sorted(
        (one | {"blocks": blocks.get(one["id"], []), "is_router_external": one["router:external"]} for one in usable),
        key=lambda one: (
            not one["subnets"],
            not one.get("is_default"),
            one["project_id"] != project,
            one["created_at"],
        ),
    )


def _completed(found: Candidate) -> Candidate:
    addresses = [fixed["ip_address"] for fixed in found.get("fixed_ips") or ()]
    blocks = [found["cidr"]] if "cidr" in found else addresses
    return {"id": found.get("name"), "address": next(iter(addresses), None), "blocks": blocks} | found


def _newest_first(found: Iterable[Candidate]) -> list[Candidate]:
    return sorted(found, key=lambda one: (one.get("created_at") or one.get("created") or "", one["name"] or ""))[::-1]


def _text_of(image: Candidate) -> str:
    telling = (key for key in image if key not in _BOOKKEEPING and not key.startswith(_BOOKKEEPING_STARTS))
    return "\n".join([*image["tags"], *(image[key] for key in telling if isinstance(image[key], str))])
