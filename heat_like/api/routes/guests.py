"""The URLs that guests are handed. The token in the path is all their authority."""

from typing import Any

from heat_like.api import bodies
from heat_like.api.routes.call import Call


def signal(call: Call) -> None:
    call.client.signal_by_token(call.path["token"], bodies.read_json(call.request, call.settings))


def metadata(call: Call) -> Any:
    # No Last-Modified: it counts in seconds, so os-collect-config would miss a second change within one.
    call.response.cache_control = ["no-store"]
    return call.client.metadata_by_token(call.path["token"])
