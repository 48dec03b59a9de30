"""Has Nova attach or detach a volume, one visit at a time. The volume that these are given is not busy."""

from typing import TypedDict

from heat_like.resources.contract import TryAgain
from heat_like.resources.openstack.api import COMPUTE, SERVERS, Api, Object
from heat_like.resources.openstack.cinder.status import failure


class Link(TypedDict):
    server: str
    volume: str
    device: str | None


def is_known_to_nova(api: Api, link: Link) -> bool:
    """True from the call that attaches until the end of the detachment."""
    return api.call(COMPUTE, "GET", _path(link), missing_ok=True) is not None


def attach(api: Api, volume: Object, link: Link, is_asked: bool) -> bool:
    """Whether it is attached. If not, Nova has been asked by now."""
    if is_known_to_nova(api, link):
        return _is_known_to_cinder(volume, link)
    if is_asked:
        raise failure(api, volume, f"Nova could not attach it to the server {link['server']}")
    fields = {"volumeId": link["volume"]} | ({"device": link["device"]} if link["device"] else {})
    api.call(COMPUTE, "POST", SERVERS.path_of(link["server"], "os-volume_attachments"), {"volumeAttachment": fields})
    return False


def detach(api: Api, volume: Object, link: Link, is_asked: bool) -> bool:
    """Whether it is detached. If not, Nova has been asked by now."""
    if not is_known_to_nova(api, link):
        return True
    if is_asked or not _is_known_to_cinder(volume, link):
        # Nova's record outlasts Cinder's, and a volume of several servers is "in-use" once any has let go of it.
        raise TryAgain(f"the server {link['server']} has not released the volume {link['volume']}")
    api.call(COMPUTE, "DELETE", _path(link), missing_ok=True)
    return False


def links_of(volume: Object) -> list[Link]:
    return [Link(server=one["server_id"], volume=volume["id"], device=one["device"]) for one in volume["attachments"]]


def _is_known_to_cinder(volume: Object, link: Link) -> bool:
    return any(one["server_id"] == link["server"] for one in volume["attachments"])


def _path(link: Link) -> str:
    return SERVERS.path_of(link["server"], "os-volume_attachments", link["volume"])
