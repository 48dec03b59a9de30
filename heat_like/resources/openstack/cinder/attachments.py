"""OS::Cinder::VolumeAttachment. Its physical id is the volume's."""

from typing import Any

from heat_like.resources.contract import Done, NotYet, Observation, Progress, Step, StepFailed
from heat_like.resources.openstack.api import SERVERS, VOLUMES, Api, Object
from heat_like.resources.openstack.base import SHOW, OpenStackType, api_of
from heat_like.resources.openstack.cinder.attaching import Link, attach, detach, is_known_to_nova, links_of
from heat_like.resources.openstack.cinder.status import require_volume, while_busy
from heat_like.resources.openstack.lookups import CINDER_VOLUME, NOVA_SERVER
from heat_like.resources.openstack.nova.fields import act, is_busy
from heat_like.resources.schema import String


class VolumeAttachment(OpenStackType):
    """Attaches a volume to a server."""

    # An attachment takes no mark. One visit sees that there is none and commits `link`, and only the next asks Nova.
    # In an update, `next` is the link that follows when this one is undone.

    properties = {
        "instance_uuid": String("The server.", required=True, updatable=True),
        "volume_id": String("The volume.", required=True, updatable=True, constraint="cinder.volume"),
        "mountpoint": String("The device to ask for. The hypervisor may choose another.", updatable=True),
    }
    attributes = SHOW

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return True

    def create(self, step: Step) -> Progress:
        api = api_of(step)
        return NotYet(data={"link": _unclaimed(api, _wanted(api, step))}, after=0)

    def poll_create(self, step: Step) -> Progress:
        api, link = api_of(step), _held(step)
        if waiting := while_busy(volume := require_volume(api, link["volume"])):
            return waiting
        if attach(api, volume, link, step.data.get("is_asked", False)):
            return Done(link["volume"], {"link": link})
        return NotYet(link["volume"], {"link": link, "is_asked": True}, waiting_for="Nova to attach the volume")

    def update(self, step: Step) -> Progress:
        api = api_of(step)
        held, wanted = _held(step), _wanted(api, step)
        if wanted == held:
            return NotYet(data={"link": held}, after=0)
        is_same_pair = (wanted["server"], wanted["volume"]) == (held["server"], held["volume"])
        return NotYet(data={"link": held, "next": wanted if is_same_pair else _unclaimed(api, wanted)}, after=0)

    def poll_update(self, step: Step) -> Progress:
        if (following := step.data.get("next")) is None:
            return self.poll_create(step)
        if isinstance(progress := self.poll_delete(step), NotYet):
            return progress
        return NotYet(following["volume"], {"link": following}, after=0)

    def delete(self, step: Step) -> Progress:
        return NotYet(data={"link": _held(step)}, after=0)

    def poll_delete(self, step: Step) -> Progress:
        api, link = api_of(step), _held(step)
        if (volume := api.get(VOLUMES, link["volume"])) is None:
            return Done()
        # A volume may be busy with another server, or on its way out with this one.
        if (waiting := while_busy(volume)) and is_known_to_nova(api, link):
            return waiting
        if "is_asked" not in step.data and (waiting := _wake(api, step, link)):
            return waiting
        if detach(api, volume, link, step.data.get("is_asked", False)):
            if step.data.get("was_suspended") and _is_at_rest(api.get(SERVERS, link["server"]), "ACTIVE"):
                act(api, link["server"], "suspend")
            return Done()
        return NotYet(data=step.data | {"is_asked": True}, waiting_for="Nova to detach the volume")

    def find(self, step: Step) -> list[str]:
        link = step.data.get("link")
        return [link["volume"]] if link and is_known_to_nova(api_of(step), link) else []

    def observe(self, step: Step) -> Observation | None:
        api, link = api_of(step), _held(step)
        if link["server"]:
            return Observation() if is_known_to_nova(api, link) else None
        volume = api.get(VOLUMES, link["volume"])  # of an external one, only the volume is known
        return Observation() if volume and links_of(volume) else None

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        return Done(data={"link": _held(step)})


def _wake(api: Api, step: Step, link: Link) -> NotYet | None:
    """Nova detaches nothing from a suspended server, so that is resumed for the time it takes."""
    server = api.get(SERVERS, link["server"])
    if server is None or server["status"] != "SUSPENDED" or not is_known_to_nova(api, link):
        return None
    if step.data.get("was_suspended") and _is_at_rest(server, "SUSPENDED"):
        act(api, link["server"], "resume")
    return NotYet(data=step.data | {"was_suspended": True}, waiting_for="the server to resume")


def _is_at_rest(server: Object | None, status: str) -> bool:
    return server is not None and server["status"] == status and not is_busy(server)


def _wanted(api: Api, step: Step) -> Link:
    return Link(
        server=NOVA_SERVER.id_of(api, step.properties["instance_uuid"]),
        volume=CINDER_VOLUME.id_of(api, step.properties["volume_id"]),
        device=step.properties["mountpoint"] or None,
    )


def _held(step: Step) -> Link:
    server, device = step.properties.get("instance_uuid") or "", step.properties.get("mountpoint") or None
    link: Link = step.data.get("link") or Link(server=server, volume=str(step.physical_id), device=device)
    return link


def _unclaimed(api: Api, link: Link) -> Link:
    if is_known_to_nova(api, link):
        raise StepFailed(f"the volume {link['volume']} is already attached to the server {link['server']}")
    return link
