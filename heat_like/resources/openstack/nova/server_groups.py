"""OS::Nova::ServerGroup."""

from collections.abc import Iterator
from typing import Any

from heat_like.resources.connector import explained
from heat_like.resources.contract import Done, NotYet, Progress, Step, StepFailed, TryAgain
from heat_like.resources.openstack.api import SERVER_GROUPS, Api, Object
from heat_like.resources.openstack.base import SHOW, OpenStackObject, api_of
from heat_like.resources.schema import Integer, List, Map, String
from heat_like.template.evaluator.function import BadValue

_ANTI_AFFINITY = "anti-affinity"
_POLICIES = (_ANTI_AFFINITY, "affinity", "soft-anti-affinity", "soft-affinity")


class ServerGroup(OpenStackObject):
    """Servers that are placed together, or apart.

    A group has nothing but its name to carry a mark, and cannot be renamed. The default name is unique. For a name of
    the user's, the first visit commits the ids of its namesakes. A new namesake counts as ours only if a call of ours
    may have gone unanswered: at any other time it is that of another stack.
    """

    kind = SERVER_GROUPS
    properties = {
        "name": String("Its name."),
        "policies": List("Its one policy.", default=[_ANTI_AFFINITY], item=String("", choices=_POLICIES)),
        "rules": Map(
            "Rules for anti-affinity.",
            fields={"max_server_per_host": Integer("How many members one host may have.", minimum=1)},
        ),
    }
    attributes = SHOW

    def validate(self, properties: dict[str, Any]) -> None:
        if len(properties["policies"]) != 1:
            raise BadValue("it needs exactly one policy")
        if _rules(properties) and properties["policies"] != [_ANTI_AFFINITY]:
            raise BadValue("only anti-affinity takes rules")

    def create(self, step: Step) -> Progress:
        api = api_of(step)
        if not step.properties["name"]:
            return self._make(api, step)
        namesakes = [group["id"] for group in _named(api, step.properties["name"])]
        return NotYet(data={"namesakes": namesakes, "attempt": step.attempt}, after=0)

    def poll_create(self, step: Step) -> Progress:
        if step.physical_id:
            return Done()
        api, is_in_doubt = api_of(step), step.attempt != step.data["attempt"]
        if is_in_doubt and (made := self._new_namesake(api, step)):
            return Done(made, {})
        try:
            with explained(self.connector):
                return self._make(api, step)
        except TryAgain as refusal:
            if is_in_doubt or not refusal.may_have_acted:
                raise
            return NotYet(data=step.data | {"attempt": None})

    def find(self, step: Step) -> list[str]:
        api = api_of(step)
        if not step.properties["name"]:
            return [group["id"] for group in _named(api, step.physical_name)]
        is_in_doubt = step.attempt != step.data.get("attempt", step.attempt)
        return [made] if is_in_doubt and (made := self._new_namesake(api, step)) else []

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        """Nothing of a group can change."""
        return {}

    def _make(self, api: Api, step: Step) -> Done:
        properties = step.properties
        fields = {"name": properties["name"] or step.physical_name, "policy": properties["policies"][0]}
        if rules := _rules(properties):
            fields["rules"] = rules
        return Done(api.create(SERVER_GROUPS, fields)["id"], {})

    def _new_namesake(self, api: Api, step: Step) -> str | None:
        ours = {"user_id": api.user_id, "policy": step.properties["policies"][0], "members": []}
        new = [
            str(group["id"])
            for group in _named(api, step.properties["name"])
            if group["id"] not in step.data["namesakes"] and all(group[key] == ours[key] for key in ours)
        ]
        if len(new) > 1:
            raise StepFailed(f"its create went unanswered, and any of the groups {', '.join(new)} may be its own")
        return new[0] if new else None


def _rules(properties: dict[str, Any]) -> Object:
    return {name: value for name, value in (properties["rules"] or {}).items() if value is not None}


def _named(api: Api, name: str) -> Iterator[Object]:
    """This listing has no links to further pages."""
    offset = 0
    while page := list(api.list(SERVER_GROUPS, offset=offset)):
        yield from (group for group in page if group["name"] == name)
        offset += len(page)
