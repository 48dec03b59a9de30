"""Handles, which collect signals, and the conditions that wait for them, in Heat's spelling and in CloudFormation's."""

import json
import shlex
import time
import uuid
from typing import Any, ClassVar

from heat_like.resources.contract import Done, NotYet, Progress, ResourceType, Step, StepFailed
from heat_like.resources.facilities import TO_SIGNAL, Signalled
from heat_like.resources.schema import Attribute, Integer, Number, String
from heat_like.resources.software import SIGNAL_TRANSPORTS
from heat_like.template.evaluator.function import BadValue

_SUCCESS, _FAILURE = "SUCCESS", "FAILURE"
_LONGEST_WAIT = 43200


class _Handle(ResourceType):
    """Its data holds its URL, and the `status`, `reason` and `data` of each signal by the signal's id."""

    has_effects = False
    takes_signals = True
    # How a signal spells its id, status, reason and data.
    keys: ClassVar[tuple[str, str, str, str]]

    def create(self, step: Step) -> Progress:
        return Done(str(uuid.uuid4()), {"url": step.engine.url(TO_SIGNAL), "signals": {}})

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        """Heat exports the signals as metadata."""
        signals = {}
        for signal_id, fields in (step.data.get("signals") or metadata).items():
            fields = {key.lower(): value for key, value in fields.items()} if isinstance(fields, dict) else {}
            if fields.get("status") in (_SUCCESS, _FAILURE):
                signals[signal_id] = {key: fields.get(key) for key in ("status", "reason", "data")}
        return Done(data={"url": step.engine.url(TO_SIGNAL), "signals": signals})

    def check_signal(self, body: Any) -> None:
        if not isinstance(body := body or {}, dict) or body.keys() - set(self.keys):
            raise BadValue(f"a signal is a map that can have: {', '.join(self.keys)}")
        if body.get(self.keys[1], _SUCCESS) not in (_SUCCESS, _FAILURE):
            raise BadValue(f"its {self.keys[1]} is {_SUCCESS} or {_FAILURE}")

    def signal(self, step: Step, body: Any) -> Signalled:
        signals = step.data["signals"]
        number = len(signals) + 1
        defaults = (number, _SUCCESS, f"Signal {number} received", None)
        signal_id, status, reason, data = map((body or {}).get, self.keys, defaults)
        signals = signals | {str(signal_id): {"status": status, "reason": reason, "data": data}}
        return Signalled(f"status:{status} reason:{reason}", step.data | {"signals": signals})

    def metadata(self, step: Step) -> dict[str, Any]:
        signals = step.data.get("signals", {})
        return {signal_id: {key: fields[key.lower()] for key in self.keys[1:]} for signal_id, fields in signals.items()}


class WaitConditionHandle(_Handle):
    """A URL to which a server reports, for a wait condition."""

    keys = ("id", "status", "reason", "data")
    properties = {
        "signal_transport": String(
            "Every transport but NO_SIGNAL uses the one signal URL.",
            default="TOKEN_SIGNAL",
            choices=(*SIGNAL_TRANSPORTS, "TOKEN_SIGNAL"),
        )
    }
    attributes = {
        "token": Attribute("The token in the URL. Sending it as X-Auth-Token does no harm.", hidden=True),
        "endpoint": Attribute("The URL.", hidden=True),
        "curl_cli": Attribute("A command that signals it; add --data-binary for a body.", hidden=True),
        "signal": Attribute("For transports other than TOKEN_SIGNAL: JSON with the URL as alarm_url.", hidden=True),
    }

    def attribute(self, step: Step, name: str) -> Any:
        transport, url = step.properties["signal_transport"], step.data["url"]
        if name == "signal":
            return json.dumps(None if transport in ("TOKEN_SIGNAL", "NO_SIGNAL") else {"alarm_url": url})
        if transport == "NO_SIGNAL":
            return None
        headers = "-H 'Content-Type: application/json' -H 'Accept: application/json'"
        command = f"curl -i -X POST {headers} {shlex.quote(url)}"
        return {"token": url.rpartition("/")[2], "endpoint": url, "curl_cli": command}[name]


class AwsWaitConditionHandle(_Handle):
    """A URL to which a server reports, for a wait condition. A reference to the handle gives the URL."""

    keys = ("UniqueId", "Status", "Reason", "Data")
    attributes = {"url": Attribute("The URL.", hidden=True)}
    reference_attribute = "url"

    def check_signal(self, body: Any) -> None:
        super().check_signal(body)
        if len(body or {}) < len(self.keys):
            raise BadValue(f"a signal needs all of: {', '.join(self.keys)}")


class UpdateWaitConditionHandle(AwsWaitConditionHandle):
    """A handle that every update replaces, so that its wait condition waits again."""

    def must_replace(self, data: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> bool:
        return True


class WaitCondition(ResourceType):
    """Completes when its handle has had `count` signals of success, and fails at the first of failure."""

    has_effects = False
    # How it spells its three properties.
    keys: ClassVar[tuple[str, str, str]] = ("handle", "timeout", "count")
    properties = {
        "handle": String("A reference to the handle.", required=True),
        "timeout": Number("The seconds to wait.", required=True, minimum=1, maximum=_LONGEST_WAIT),
        "count": Integer("The signals to wait for.", default=1, minimum=1, updatable=True),
    }
    attributes = {"data": Attribute("JSON text that maps the id of each signal to its data.")}

    def create(self, step: Step) -> Progress:
        step.data = {"until": time.time() + step.properties[self.keys[1]]}
        progress = self.poll_create(step)
        progress.data = step.data
        return progress

    def poll_create(self, step: Step) -> Progress:
        _, timeout, count = (step.properties[key] for key in self.keys)
        if (signals := self._signals(step)) is None:
            raise StepFailed(f"{self.keys[0]} does not name a wait condition handle of this stack")
        if reasons := [str(fields["reason"]) for fields in signals.values() if fields["status"] == _FAILURE]:
            raise StepFailed(";".join(reasons))
        if len(signals) >= count:
            return Done()
        waiting_for = f"signals to its handle, {len(signals)} of {count} received"
        if (left := step.data["until"] - time.time()) <= 0:
            raise StepFailed(f"Timed out after waiting {timeout} s for {waiting_for}")
        return NotYet(after=left, waiting_for=waiting_for)

    update, poll_update = create, poll_create

    def attribute(self, step: Step, name: str) -> Any:
        return json.dumps({signal_id: fields["data"] for signal_id, fields in (self._signals(step) or {}).items()})

    def _signals(self, step: Step) -> dict[str, Any] | None:
        return (step.engine.neighbour(step.properties[self.keys[0]]) or {}).get("signals")


class AwsWaitCondition(WaitCondition):
    """Completes when its handle has had `Count` signals of success, and fails at the first of failure."""

    keys = ("Handle", "Timeout", "Count")
    properties = {name.title(): field for name, field in WaitCondition.properties.items()}
    attributes = {"Data": WaitCondition.attributes["data"]}
