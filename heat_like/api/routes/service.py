"""What the service says of itself."""

from importlib import metadata
from typing import Any

from heat_like.api.routes.call import Call, links


def list_versions(call: Call) -> Any:
    return {"versions": [_version(call)]}


def show_version(call: Call) -> Any:
    return {"version": _version(call)}


def build_info(call: Call) -> Any:
    return {"api": {"revision": f"heat-like {metadata.version('heat-like')}"}, "engine": call.client.show_build()}


def list_services(call: Call) -> Any:
    return {"services": call.client.list_services()}


def _version(call: Call) -> dict[str, Any]:
    return {"id": "v1.0", "status": "CURRENT", "links": links(self=f"{call.request.prefix}/v1/")}
