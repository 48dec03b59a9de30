"""Chaos::Object, the plug-in through which the cluster's workers reach the tool's cloud."""

import json
import os
from contextlib import closing
from http.client import HTTPConnection
from typing import Any

from heat_like.resources.contract import Done, NotYet, ResourceType, Step, StepFailed
from heat_like.resources.schema import String

_POLL_SECONDS = 0.15
# Longer than any pause, or a resumed worker would give up on a call that has long been answered.
_TIMEOUT_SECONDS = 600


class _Gone(StepFailed):
    pass


class _Conflict(StepFailed):
    pass


def _call(action: str, **fields: Any) -> Any:
    body = json.dumps({"caller": os.environ["CHAOS_PROCESS"], "action": action, "fields": fields}).encode()
    with closing(HTTPConnection("127.0.0.1", int(os.environ["CHAOS_CLOUD_PORT"]), _TIMEOUT_SECONDS)) as connection:
        connection.request("POST", "/", body)
        response = connection.getresponse()
        result = json.load(response)
    if response.status != 200:
        raise {404: _Gone, 409: _Conflict}.get(response.status, StepFailed)(result)
    return result


class Object(ResourceType):
    """An object of the chaos tool's cloud."""

    properties = {
        "stack": String("The root stack's name, for the ledger.", required=True),
        "slot": String("The resource's name, for the ledger.", required=True),
        "label": String("Changes in place.", default="", updatable=True),
        "image": String("A change replaces the object.", default=""),
        "uses": String("The id of an object that cannot be deleted before this one.", default=""),
        "flaw": String("If set, the object fails to build, with this message.", default=""),
    }
    safe_to_repeat = True

    def create(self, step: Step) -> Done:
        # A worker that is paused in this first call goes on to create, however long ago it lost the step.
        _call("login")
        return NotYet(_call("create", token=step.token, **step.properties), after=_POLL_SECONDS)

    def update(self, step: Step) -> Done:
        _call("relabel", id=step.physical_id, label=step.properties["label"])
        return NotYet(after=_POLL_SECONDS)

    def poll_create(self, step: Step) -> Done:
        shown = _call("show", id=step.physical_id)
        if shown["state"] == "broken":
            raise StepFailed(shown["flaw"])
        return Done() if shown["state"] == "ready" else NotYet(after=_POLL_SECONDS)

    poll_update = poll_create

    def delete(self, step: Step) -> Done:
        try:
            _call("delete", id=step.physical_id)
        except _Gone:
            return Done()
        except _Conflict as conflict:  # its user may be a stray, which goes in its own time
            return NotYet(after=1, waiting_for=str(conflict))
        return NotYet(after=_POLL_SECONDS)

    poll_delete = delete

    def find(self, step: Step) -> list[str]:
        return list(_call("find", token=step.token))
