"""What Cinder says of a volume's state."""

from heat_like.resources.contract import NotYet, StepFailed
from heat_like.resources.openstack.api import VOLUME, VOLUMES, Api, Object

_BUSY = {
    *("creating", "downloading", "uploading", "managing", "deleting"),
    *("extending", "retyping", "reverting", "backing-up", "restoring-backup"),
    *("reserved", "attaching", "detaching"),
}


def require_volume(api: Api, volume_id: str) -> Object:
    if (volume := api.get(VOLUMES, volume_id)) is None:
        raise StepFailed(f"the volume {volume_id} is gone from the cloud")
    return volume


def while_busy(volume: Object) -> NotYet | None:
    return NotYet(waiting_for=f"the volume, which is {volume['status']}") if volume["status"] in _BUSY else None


def is_in_error(volume: Object) -> bool:
    return bool(volume["status"].startswith("error"))


def failure(api: Api, volume: Object, what: str = "") -> StepFailed:
    """Cinder works after it has answered, and tells users of a failure only in a message."""
    from openstack.exceptions import HttpException

    query = {"resource_uuid": volume["id"], "sort": "created_at:desc", "limit": 1}
    try:
        messages = api.call(VOLUME, "GET", "/messages", params=query, microversion="3.5")["messages"]
    except HttpException:  # the failure matters more than its cause
        messages = []
    words = "".join(f" (Cinder's last message: {message['user_message']})" for message in messages)
    return StepFailed(f"{what}{': ' if what else ''}the volume is in status {volume['status']}{words}")
