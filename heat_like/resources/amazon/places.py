"""Types whose properties name a place that only one object can fill. AWS would often hand over what is there."""

import re
from dataclasses import replace
from typing import ClassVar

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.base import AmazonType
from heat_like.resources.amazon.sessions import connect
from heat_like.resources.amazon.values import mark_of
from heat_like.resources.contract import NotYet, Progress, Step, StepFailed
from heat_like.resources.names import shortened

_VACANT = "was_vacant"


def generated_name(step: Step, longest: int, allowed: str) -> str:
    """The step's physical name in the characters `allowed`."""
    return shortened(re.sub(f"[^{allowed}]", "-", step.physical_name, flags=re.ASCII), longest)


class Placed(AmazonType):
    """One that carries a tag from the call that creates it."""

    noun: ClassVar[str]

    def place(self, aws: Aws, step: Step) -> str | None:
        """The id that an object in this one's place has, or would have."""
        raise NotImplementedError

    def is_ours(self, step: Step, found: Object) -> bool:
        return mark_of(found) == step.token

    def create(self, step: Step) -> Progress:
        return NotYet(self.claim(step) or self.make(connect(step.login), step), after=0)

    def poll_create(self, step: Step) -> Progress:
        if mark_of(self.require(step)) not in (None, step.token):  # another stack was quicker
            raise self.taken(str(step.physical_id))
        return super().poll_create(step)

    def find(self, step: Step) -> list[str]:
        physical_id, is_ours = self._occupant(step)
        return [physical_id] if is_ours else []

    def claim(self, step: Step) -> str:
        """The id of what this step has made, if it has. Fails if anything else is there."""
        physical_id, is_ours = self._occupant(step)
        if physical_id and not is_ours:
            raise self.taken(physical_id)
        return physical_id

    def taken(self, physical_id: str) -> StepFailed:
        return StepFailed(
            f"the {self.noun} {physical_id} already exists, and is not this resource's", left_nothing=True
        )

    def _occupant(self, step: Step) -> tuple[str, bool]:
        physical_id = self.place(aws := connect(step.login), step)
        if not physical_id or (found := self.fetch(aws, physical_id)) is None or self.has_ended(found):
            return "", False
        return physical_id, self.is_ours(replace(step, physical_id=physical_id), found)


class Link(Placed):
    """One that takes no tag, such as a route.

    The first visit only sees that the place is vacant, which is stored before the call that fills it. What is there
    afterwards, and is just as the properties say, is this step's.
    """

    def is_ours(self, step: Step, found: Object) -> bool:
        if not self.was_vacant(step):
            return False
        names = [name for name in self.properties if name not in self.write_only]
        return self.read_back(step, found, names).items() <= step.properties.items()

    def was_vacant(self, step: Step) -> bool:
        return _VACANT in step.data

    def create(self, step: Step) -> Progress:
        self.claim(step)
        return NotYet(data={_VACANT: True}, after=0)

    def poll_create(self, step: Step) -> Progress:
        return super().poll_create(step) if step.physical_id else super().create(step)
