"""Deletes a server, and then the ports that were made for it. Its id may be the mark of a create that failed."""

from collections.abc import Callable

from heat_like.resources.contract import Done, NotYet, Progress, Step, TryAgain
from heat_like.resources.openstack.api import SERVERS, Api, Object
from heat_like.resources.openstack.marks import mark_of
from heat_like.resources.openstack.nova import networks, ports
from heat_like.resources.openstack.nova.fields import TASK, act

_MARK_PREFIX = mark_of("")


def begin(api: Api, step: Step) -> Progress:
    floating_ips = [entry["floating_ip"] for entry in networks.known_entries(step.properties) if entry["floating_ip"]]
    ports.claim_from_heat(api, step)
    for server in _remains(api, step):
        # Its tag is the last trace of the token of a create that did not finish.
        for tag in server.get("tags", ()):
            if tag.startswith(_MARK_PREFIX) and tag != step.physical_id:
                ports.hand_over(api, tag.removeprefix(_MARK_PREFIX), server["id"])
        ports.dissociate(api, server["id"], floating_ips)
        api.delete(SERVERS, server["id"])
    return NotYet(after=0)


def advance(api: Api, step: Step, fault_of: Callable[[Object], str | None]) -> Progress:
    for server in (remains := _remains(api, step)):
        if server["status"] == "SOFT_DELETED" and not server.get(TASK):
            act(api, server["id"], "forceDelete")  # or it would hold its ports and volumes for days
        elif not server.get(TASK) and (fault := fault_of(server)):
            raise TryAgain(fault)  # the error of an interrupted build may show before the deletion has its turn
    if remains:
        return NotYet(waiting_for="the server to be deleted")
    given = [entry["port"] for entry in networks.known_entries(step.properties)]
    ports.delete_unused(api, str(step.physical_id).removeprefix(_MARK_PREFIX), keeping=given)
    return Done()


def _remains(api: Api, step: Step) -> list[Object]:
    if (physical_id := str(step.physical_id)).startswith(_MARK_PREFIX):
        return list(api.list(SERVERS, tags=physical_id))
    # One that is DELETED is still listed for a moment, while Nova finishes with it.
    return [server] if (server := api.get(SERVERS, physical_id)) else []
