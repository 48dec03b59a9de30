"""What has no field for a mark, and cannot exist twice, such as a link between two objects.

A create takes two visits. What is there in the first is someone else's, and so is what is there in the second, unless
a call of ours may have got through.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from heat_like.resources.connector import explained
from heat_like.resources.contract import Done, NotYet, Observation, Progress, Step, StepFailed, TryAgain
from heat_like.resources.openstack.api import Api, Object
from heat_like.resources.openstack.base import SHOW, OpenStackType, api_of


def may_have_made(step: Step) -> bool:
    """Whether the object was absent when the step began, and a call to make it has an unknown outcome."""
    return "was_absent" in step.data and (step.attempt > 1 or "unanswered" in step.data)


def second_visit(step: Step, find: Callable[[Step], list[str]], make: Callable[[], str]) -> Progress:
    """Makes the object, unless an earlier call has. A call that goes unanswered is committed as such."""
    try:
        with explained(OpenStackType.connector):
            return Done(next(iter(find(step)), None) or make(), data={})
    except TryAgain as refusal:
        if not refusal.may_have_acted or "unanswered" in step.data:
            raise
        return NotYet(data=step.data | {"unanswered": True}, after=refusal.after or None)


class Link(OpenStackType):
    """`create` only commits that there is no such link, and `poll_create` makes it."""

    attributes = SHOW

    def id_of(self, api: Api, step: Step) -> str:
        raise NotImplementedError

    def fetch(self, api: Api, step: Step) -> Object | None:
        """The link, if it is there."""
        raise NotImplementedError

    def obstacle(self, api: Api, step: Step) -> str | None:
        """Why the link cannot be made: it is there already, or making it would undo another."""
        raise NotImplementedError

    def make(self, api: Api, step: Step) -> None:
        raise NotImplementedError

    def remove(self, api: Api, step: Step, found: Object) -> None:
        raise NotImplementedError

    def create(self, step: Step) -> Progress:
        api = api_of(step)
        link_id = self.id_of(api, step)
        self.require_free(api, replace(step, physical_id=link_id))
        return NotYet(data={"was_absent": link_id}, after=0)

    def poll_create(self, step: Step) -> Progress:
        def make() -> str:
            api, named = api_of(step), replace(step, physical_id=step.data["was_absent"])
            self.require_free(api, named)
            self.make(api, named)
            return str(named.physical_id)

        return second_visit(step, self.find, make)

    def find(self, step: Step) -> list[str]:
        if may_have_made(step) and self.fetch(api_of(step), replace(step, physical_id=step.data["was_absent"])):
            return [step.data["was_absent"]]
        return []

    def delete(self, step: Step) -> Progress:
        if found := self.fetch(api := api_of(step), step):
            self.remove(api, step, found)
        return Done()

    def observe(self, step: Step) -> Observation | None:
        return Observation() if self.fetch(api_of(step), step) else None

    def attribute(self, step: Step, name: str) -> Any:
        return self.fetch(api_of(step), step)

    def require_free(self, api: Api, step: Step) -> None:
        if obstacle := self.obstacle(api, step):
            raise StepFailed(f"{obstacle}, which this resource did not make")
