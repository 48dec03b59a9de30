"""Changes a server in place, in stages.

The plan is committed before anything is done, and each stage looks at the cloud before it acts, so any visit may be
repeated. `step.data["update"]` holds the stages that are left, and whether the first has `asked` Nova for its action.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from heat_like.resources.contract import Done, NotYet, Progress, Step, StepFailed
from heat_like.resources.openstack.api import SERVERS, Api, Object
from heat_like.resources.openstack.base import agrees
from heat_like.resources.openstack.lookups import GLANCE_IMAGE, NOVA_FLAVOR
from heat_like.resources.openstack.nova import networks, ports, user_data
from heat_like.resources.openstack.nova.fields import act, metadata_as_text, put_part, why_it_failed
from heat_like.resources.openstack.nova.networks import Nic
from heat_like.resources.openstack.nova.server_schema import PRESERVE_EPHEMERAL, REBUILD

Plan = dict[str, Any]


def begin(api: Api, step: Step, changed: Collection[str]) -> Progress:
    properties = step.properties
    plan: Plan = {"new_user_data": "user_data" in changed and properties["user_data_update_policy"] == REBUILD}
    if plan["new_user_data"]:
        user_data.encoded(step)  # if it is too long, fail before anything has changed
    is_needed = {
        "name": "name" in changed,
        "metadata": "metadata" in changed,
        "tags": "tags" in changed,
        "resize": "flavor" in changed,
        "rebuild": "image" in changed or plan["new_user_data"],
        "password": "admin_pass" in changed and properties["admin_pass"],
        "networks": "networks" in changed or step.displaced,
    }
    plan["stages"] = [stage for stage in _STAGES if is_needed[stage]]
    if is_needed["networks"]:
        ports.claim_from_heat(api, step)
        plan |= _plan_ports(api, step)
    return NotYet(data=step.data | {"update": plan}, after=0)


def advance(api: Api, step: Step, server: Object) -> Progress:
    """The server must be at rest."""
    plan = dict(step.data["update"])
    while plan["stages"]:
        if waiting := _STAGES[plan["stages"][0]](api, step, server, plan):
            return NotYet(data=step.data | {"update": plan}, waiting_for=waiting.waiting_for)
        plan |= {"stages": plan["stages"][1:], "asked": False}
    return Done(data={key: value for key, value in step.data.items() if key != "update"})


def _rename(api: Api, step: Step, server: Object, plan: Plan) -> None:
    api.update(SERVERS, server["id"], {"name": step.properties["name"] or step.physical_name})


def _set_metadata(api: Api, step: Step, server: Object, plan: Plan) -> None:
    put_part(api, server["id"], "metadata", metadata_as_text(step.properties["metadata"]))


def _set_tags(api: Api, step: Step, server: Object, plan: Plan) -> None:
    put_part(api, server["id"], "tags", step.properties["tags"] or [])


def _resize(api: Api, step: Step, server: Object, plan: Plan) -> NotYet | None:
    if server["status"] == "VERIFY_RESIZE":
        if not plan.get("confirmed"):
            _confirm_resize(api, server["id"])
        plan["confirmed"] = True
    elif server["flavor"]["id"] == (flavor_id := NOVA_FLAVOR.id_of(api, step.properties["flavor"])):
        return None
    elif plan.get("asked"):
        raise StepFailed(f"the server was not resized: {why_it_failed(api, server['id'], 'resize')}")
    else:
        act(api, server["id"], "resize", {"flavorRef": flavor_id})
        plan |= {"asked": True, "confirmed": False}
    return NotYet(waiting_for="the server to be resized")


def _confirm_resize(api: Api, server_id: str) -> None:
    from openstack.exceptions import BadRequestException

    # Nova's answer if an earlier visit has confirmed it, or the cloud itself. The status lags behind.
    with suppress(BadRequestException):
        act(api, server_id, "confirmResize")


def _rebuild(api: Api, step: Step, server: Object, plan: Plan) -> NotYet | None:
    properties, image_id = step.properties, GLANCE_IMAGE.id_of(api, step.properties["image"])
    has_image = (server["image"] or {}).get("id", image_id) == image_id
    if plan.get("asked") and not has_image:
        raise StepFailed(f"the server was not rebuilt: {why_it_failed(api, server['id'], 'rebuild')}")
    if plan.get("asked") or (has_image and server["image"] and not plan["new_user_data"]):
        return None
    request = {"imageRef": image_id, "preserve_ephemeral": properties["image_update_policy"] == PRESERVE_EPHEMERAL}
    if properties["admin_pass"]:
        request["adminPass"] = properties["admin_pass"]
        plan["stages"] = [stage for stage in plan["stages"] if stage != "password"]
    if plan["new_user_data"]:
        request["user_data"] = user_data.encoded(step) or None
    act(api, server["id"], "rebuild", request)
    plan["asked"] = True
    return NotYet(waiting_for="the server to be rebuilt")


def _set_password(api: Api, step: Step, server: Object, plan: Plan) -> None:
    act(api, server["id"], "changePassword", {"adminPass": step.properties["admin_pass"]})


def _wanted_nics(api: Api, step: Step) -> list[Nic]:
    entries = step.properties["networks"]
    return (
        [networks.automatic_nic(api)]
        if networks.allocation(entries) == networks.AUTO
        else networks.nics_of(api, entries)
    )


def _plan_ports(api: Api, step: Step) -> Plan:
    """The port that each entry keeps, and those that leave. One that no entry ever asked for is left alone."""
    server_id, entries = str(step.physical_id), (step.previous or {}).get("networks")
    attached, after = ports.attached_to(api, server_id), _wanted_nics(api, step)
    before = networks.nics_still_there(api, entries)
    if networks.allocation(entries) == networks.AUTO:
        before = [Nic(port["network_id"]) for port in attached]
    reasons = {port["id"]: Nic() for port in attached if ports.is_made_for(port, server_id)}
    reasons |= {port["id"]: nic for nic, port in zip(before, networks.paired(before, attached), strict=True) if port}
    kept: list[str | None] = [nic.port for nic in after]

    def can_serve(port: Object, extras: Object) -> bool:
        """Not a port that the user gave, which may be about to be deleted, nor one that was made otherwise."""
        if port["id"] in kept or (old := reasons.get(port["id"])) is None:
            return False
        is_given = old.port and not old.fixed_ip and not ports.is_made_for(port, server_id)
        return not is_given and (old.extras == extras if old.extras else agrees(extras, port))

    for extras in sorted((nic.extras for nic in after), key=len, reverse=True):
        alike = [index for index, nic in enumerate(after) if not kept[index] and nic.extras == extras]
        offered = [port for port in attached if can_serve(port, extras)]
        for index, port in zip(alike, networks.paired([after[index] for index in alike], offered), strict=True):
            kept[index] = port["id"] if port else None
    wanted_floating_ips = [nic.floating_ip for nic in after]
    return {
        "kept": kept,
        "leaving": [port_id for port_id in reasons if port_id not in kept],
        "dissociated": [nic.floating_ip for nic in before if nic.floating_ip not in (None, *wanted_floating_ips)],
    }


def _reconnect(api: Api, step: Step, server: Object, plan: Plan) -> NotYet | None:
    server_id, nics = server["id"], _wanted_nics(api, step)
    attached = [port["id"] for port in ports.attached_to(api, server_id)]
    if not plan.get("is_cleared"):
        ports.dissociate(api, server_id, plan["dissociated"])
        if leaving := [port_id for port_id in plan["leaving"] if port_id in attached]:
            if not plan.get("asked"):
                ports.detach(api, server_id, leaving)
            plan["asked"] = True
            return NotYet(waiting_for="ports to be detached")
        if waiting := ports.take_from(api, step.displaced, nics):
            return waiting
        ports.delete_unused(api, server_id, keeping=[*plan["kept"], *attached])
        plan["is_cleared"] = True
    spare = [port for port in ports.made_for(api, server_id) if port["id"] not in plan["kept"]]
    for index, (nic, kept) in enumerate(zip(nics, plan["kept"], strict=True)):
        port_id = kept or ports.provide(api, step, server_id, index, nic, spare)["id"]
        if port_id not in attached:
            ports.attach(api, server_id, port_id, nic.tag)
        if nic.floating_ip:
            ports.associate(api, nic.floating_ip, port_id)
    return None


_STAGES: dict[str, Callable[[Api, Step, Object, Plan], NotYet | None]] = {
    "resize": _resize,
    "name": _rename,
    "metadata": _set_metadata,
    "tags": _set_tags,
    # Before a rebuild, so that the guest boots with its new interfaces.
    "networks": _reconnect,
    "rebuild": _rebuild,
    "password": _set_password,
}
