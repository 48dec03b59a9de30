"""A cloud that does what it is told, by whomever and however late, and the resource type that drives it."""

import itertools
from functools import partial

from heat_like.resources.contract import Done, NotYet, ResourceType, StepFailed
from heat_like.resources.schema import Boolean, Property, String

_SECONDS_TO_BUILD = 0.02


class Cloud:
    """A thing cannot be deleted while another uses it. `delays` hold up the next creates on their way."""

    def __init__(self, world, point):
        self._world, self._point, self._numbers = world, point, itertools.count(1)
        self.things, self.delays, self.calls_on_their_way, self.timeouts = {}, [], 0, 0

    def change(self, effect, *arguments):
        self._point("before a cloud call")
        result = effect(*arguments)
        self._point("after a cloud call")
        return result

    def read(self):
        self._world.linger()
        return self.things

    def create(self, token, properties):
        if self.delays:
            self.calls_on_their_way += 1
            self._world.later(self.delays.pop(), self._world.outside, partial(self._arrive, token, properties))
            self._world.sleep(1)
            self.timeouts += 1
            raise TimeoutError("the cloud did not answer")
        return self._add(token, properties)

    def update(self, thing_id, properties):
        if thing_id not in self.things:
            raise StepFailed(f"there is no {thing_id}")
        self.things[thing_id] |= properties

    def delete(self, thing_id):
        if any(thing["uses"] == thing_id for thing in self.things.values()):
            raise StepFailed(f"{thing_id} is in use")
        self.things.pop(thing_id, None)

    def is_ready(self, thing_id):
        if thing_id not in self.read():
            raise StepFailed(f"there is no {thing_id}")
        return self._world.now >= self.things[thing_id]["ready_at"]

    def _arrive(self, token, properties):
        self.calls_on_their_way -= 1
        self._add(token, properties)

    def _add(self, token, properties):
        thing_id = f"thing-{next(self._numbers)}"
        self.things[thing_id] = {"token": token, "ready_at": self._world.now + _SECONDS_TO_BUILD, **properties}
        return thing_id


class Thing(ResourceType):
    cloud = None
    safe_to_repeat = True
    properties = {
        "name": String(""),
        "image": String(""),
        "label": String("", updatable=True),
        "uses": Property("", updatable=True),
        "fail": Boolean("", default=False),
    }

    def create(self, step):
        return NotYet(self.cloud.change(self.cloud.create, step.token, step.properties), after=_SECONDS_TO_BUILD)

    def poll_create(self, step):
        if not self.cloud.is_ready(step.physical_id):
            return NotYet()
        if step.properties["fail"]:
            raise StepFailed("the cloud could not build it")
        return Done()

    def update(self, step):
        self.cloud.change(self.cloud.update, step.physical_id, step.properties)
        return Done()

    def delete(self, step):
        self.cloud.change(self.cloud.delete, step.physical_id)
        return Done()

    def find(self, step):
        return [key for key, thing in self.cloud.read().items() if thing["token"] == step.token]
