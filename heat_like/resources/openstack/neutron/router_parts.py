"""A router's interfaces, its gateway and its routes. The id of each begins with the router's, and says all of it."""

import re
from collections.abc import Hashable, Iterable
from typing import Any, ClassVar

from heat_like.resources.contract import Step, StepFailed, TryAgain
from heat_like.resources.openstack.api import NETWORK, PORTS, ROUTERS, Api, Object
from heat_like.resources.openstack.base import with_ids
from heat_like.resources.openstack.neutron.base import require_one
from heat_like.resources.openstack.neutron.links import Link
from heat_like.resources.openstack.neutron.ordering import GATEWAY, INTERFACE, subnets_of
from heat_like.resources.openstack.neutron.values import canonical, is_kept, may_be_one
from heat_like.resources.schema import String

_INTERFACE_OWNERS = ("network:router_interface", "network:ha_router_replicated_interface")


class _RouterPart(Link):
    # What follows the router's id and a colon.
    id_pattern: ClassVar[str]

    def parts(self, step: Step) -> tuple[Any, ...]:
        if (match := re.fullmatch(f"([^:]+):{self.id_pattern}", str(step.physical_id))) is None:
            raise StepFailed(f"{step.physical_id} is not the id of an OS::Neutron::{type(self).__name__}")
        return match.groups()

    def resolved(self, api: Api, step: Step, name: str) -> Any:
        return with_ids(api, self.properties[name], step.properties[name])

    def router(self, api: Api, step: Step) -> Object:
        """Empty if it is gone."""
        return api.get(ROUTERS, self.parts(step)[0]) or {}

    def act(self, api: Api, step: Step, action: str, body: Object, *, missing_ok: bool = False) -> bool:
        """False if the router, the action or its subject is missing."""
        path = ROUTERS.path_of(self.parts(step)[0], action)
        return api.call(NETWORK, "PUT", path, body, missing_ok=missing_ok) is not None


class RouterInterface(_RouterPart):
    """Joins a subnet to a router, at the subnet's gateway address or through a port."""

    properties = {
        "router": String("The router.", required=True, constraint="neutron.router", formerly=["router_id"]),
        "subnet": String("The subnet.", constraint="neutron.subnet", formerly=["subnet_id"]),
        "port": String(
            "The port. Neutron deletes it with the interface.", constraint="neutron.port", formerly=["port_id"]
        ),
    }
    # Older ids have only the subnet's.
    id_pattern = "(?:(subnet_id|port_id)=)?([^=]+)"

    def validate(self, properties: dict[str, Any]) -> None:
        require_one(properties, "subnet", "port")

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """A subnet has one gateway address. A port would go with the old interface, so nothing could be gained."""
        return may_be_one(old["subnet"], new.get("subnet"))

    def offers(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return [INTERFACE]

    def id_of(self, api: Api, step: Step) -> str:
        name = "subnet" if step.properties["subnet"] else "port"
        return f"{self.resolved(api, step, 'router')}:{name}_id={self.resolved(api, step, name)}"

    def fetch(self, api: Api, step: Step) -> Object | None:
        router, key, subject = self.parts(step)
        selection = {"id": subject} if key == "port_id" else {"fixed_ips": f"subnet_id={subject}"}
        ports = api.list(PORTS, device_id=router, **selection)
        return next((port for port in ports if port["device_owner"].startswith(_INTERFACE_OWNERS)), None)

    def obstacle(self, api: Api, step: Step) -> str | None:
        port = self.fetch(api, step)
        return f"the router already has the interface {port['id']} there" if port else None

    def make(self, api: Api, step: Step) -> None:
        self.act(api, step, "add_router_interface", self._subject(step))

    def remove(self, api: Api, step: Step, found: Object) -> None:
        self.act(api, step, "remove_router_interface", self._subject(step), missing_ok=True)

    def _subject(self, step: Step) -> Object:
        _, key, subject = self.parts(step)
        return {key or "subnet_id": subject}


class RouterGateway(_RouterPart):
    """Deprecated: use a router's external_gateway_info."""

    properties = {
        "router_id": String("The router.", required=True, constraint="neutron.router"),
        "network": String(
            "The external network.", required=True, constraint="neutron.network", formerly=["network_id"]
        ),
    }
    id_pattern = "(.+)"

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return may_be_one(old["router_id"], new.get("router_id"))

    def offers(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return [GATEWAY]

    def awaits(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return [INTERFACE, *subnets_of(properties.get("network"))]

    def id_of(self, api: Api, step: Step) -> str:
        return f"{self.resolved(api, step, 'router_id')}:{self.resolved(api, step, 'network')}"

    def fetch(self, api: Api, step: Step) -> Object | None:
        gateway: Object = self.router(api, step).get("external_gateway_info") or {}
        return gateway if gateway.get("network_id") == self.parts(step)[1] else None

    def obstacle(self, api: Api, step: Step) -> str | None:
        gateway = self.router(api, step).get("external_gateway_info")
        return f"the router already has a gateway to the network {gateway['network_id']}" if gateway else None

    def make(self, api: Api, step: Step) -> None:
        router, network = self.parts(step)
        api.update(ROUTERS, router, {"external_gateway_info": {"network_id": network}})

    def remove(self, api: Api, step: Step, found: Object) -> None:
        api.update(ROUTERS, self.parts(step)[0], {"external_gateway_info": {}}, missing_ok=True)


class ExtraRoute(_RouterPart):
    """A static route of a router."""

    properties = {
        "router_id": String("The router.", required=True, constraint="neutron.router"),
        "destination": String("The prefix to reach.", required=True, shortest=1, constraint="net_cidr"),
        "nexthop": String("The address to reach it through.", required=True, shortest=1, constraint="ip_addr"),
    }
    id_pattern = "(.+/[^:]+):(.+)"

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        is_same_route = is_kept("destination", old, new) and is_kept("nexthop", old, new)
        return is_same_route and may_be_one(old["router_id"], new.get("router_id"))

    def awaits(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        """The next hop must be on a subnet of the router's."""
        return [INTERFACE, GATEWAY]

    def id_of(self, api: Api, step: Step) -> str:
        return ":".join(self.resolved(api, step, name) for name in self.properties)

    def fetch(self, api: Api, step: Step) -> Object | None:
        routes = self.router(api, step).get("routes", ())
        return next((route for route in routes if canonical(route) == self._route(step)), None)

    def obstacle(self, api: Api, step: Step) -> str | None:
        return "the router already has such a route" if self.fetch(api, step) else None

    def make(self, api: Api, step: Step) -> None:
        route = self._route(step)
        if not self.act(api, step, "add_extraroutes", ROUTERS.wrapped({"routes": [route]}), missing_ok=True):
            self._rewrite(api, step, [route])

    def remove(self, api: Api, step: Step, found: Object) -> None:
        if not self.act(api, step, "remove_extraroutes", ROUTERS.wrapped({"routes": [found]}), missing_ok=True):
            self._rewrite(api, step, [])

    def _route(self, step: Step) -> Object:
        _, destination, nexthop = self.parts(step)
        return {"destination": canonical(destination), "nexthop": canonical(nexthop)}

    def _rewrite(self, api: Api, step: Step, own: list[Object]) -> None:
        """Without the extension extraroute-atomic: write all routes, unless they have changed since they were read."""
        from openstack.exceptions import HttpException

        router = self.router(api, step)
        routes = [route for route in router.get("routes", ()) if canonical(route) != self._route(step)] + own
        headers = {"If-Match": f"revision_number={router['revision_number']}"} if "revision_number" in router else {}
        try:
            api.update(ROUTERS, self.parts(step)[0], {"routes": routes}, headers=headers, missing_ok=not own)
        except HttpException as error:
            if error.status_code == 412:
                raise TryAgain("the router was changed while its routes were being written") from None
            raise
