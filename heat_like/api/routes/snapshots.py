"""Takes, shows, deletes and restores snapshots."""

from typing import Any

from heat_like.api import bodies
from heat_like.api.routes.call import ACCEPTED, Call
from heat_like.rpc.client import messages


def index(call: Call) -> Any:
    return {"snapshots": [_shown(snapshot) for snapshot in call.client.list_snapshots(call.stack)]}


def create(call: Call) -> Any:
    return _shown(call.client.create_snapshot(call.stack, bodies.field(call.body, "name", str)))


def show(call: Call) -> Any:
    return {"snapshot": _shown(call.client.show_snapshot(call.stack, call.path["snapshot"]))}


def delete(call: Call) -> None:
    call.client.delete_snapshot(call.stack, call.path["snapshot"])


def restore(call: Call) -> Any:
    call.client.restore_snapshot(call.stack, call.path["snapshot"])
    return ACCEPTED


def _shown(snapshot: messages.Snapshot) -> dict[str, Any]:
    # Heat's other action is DELETE, which takes no time here.
    return {"action": "CREATE", **snapshot}
