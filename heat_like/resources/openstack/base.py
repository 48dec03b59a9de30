"""What the types of OpenStack share. For most, a schema and a few class attributes say the rest."""

import json
from collections.abc import Collection as Names
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar

from heat_like import entry_points
from heat_like.resources.connector import OPENSTACK
from heat_like.resources.contract import Done, NotYet, Observation, Progress, ResourceType, Step, StepFailed
from heat_like.resources.openstack.api import Api, Collection, Object
from heat_like.resources.openstack.lookups import Lookup
from heat_like.resources.openstack.marks import InDescription, Mark
from heat_like.resources.openstack.sessions import connect
from heat_like.resources.schema import Attribute, List, Map, Property, String
from heat_like.template.evaluator.function import BadValue

SHOW = {"show": Attribute("All that the cloud says of it.", live=True)}


def api_of(step: Step) -> Api:
    return connect(step.login)


def with_ids(api: Api, field: Property | None, value: Any) -> Any:
    """A checked value with an id for each name that a constraint marks, and without the fields that are not set."""
    if field is None or value is None:
        return value
    if field.constraint and isinstance(lookup := entry_points.CONSTRAINTS.load(field.constraint), Lookup):
        return lookup.id_of(api, value) if value else None
    if isinstance(field, List):
        return [with_ids(api, field.item, item) for item in value]
    if isinstance(field, Map) and field.fields:
        resolved = {name: with_ids(api, inner, value.get(name)) for name, inner in field.fields.items()}
        return {name: item for name, item in resolved.items() if item is not None}
    return value


def as_texts(entries: dict[str, Any] | None) -> dict[str, str]:
    """Cinder and Glance take only text as the value of a key."""
    return {
        str(key): json.dumps(value) if isinstance(value, dict | list) else "" if value is None else str(value)
        for key, value in (entries or {}).items()
    }


def agrees(wanted: Any, actual: Any, *, in_order: bool = False) -> bool:
    """Whether the cloud has what was sent. It may add fields to a map, and give a number as text."""
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(agrees(value, actual.get(key)) for key, value in wanted.items())
    if not isinstance(wanted, list):
        return wanted == actual or str(wanted).lower() == str(actual) or str(wanted) == str(actual or "")
    if not isinstance(actual := actual or [], list) or len(wanted) != len(actual):
        return False
    if in_order:
        return all(map(agrees, wanted, actual))
    return all(any(agrees(item, other) for other in actual) for item in wanted)


class OpenStackType(ResourceType):
    """The root of all. A type that is no object of a collection, such as a router's interface, starts here.

    A worker may die at any call, so every method must be safe to run again. After `find` has recovered a create,
    `poll_create` is called without the data that `create` gave.
    """

    connector = OPENSTACK
    safe_to_repeat = True

    def check(self, step: Step) -> Progress:
        if (observation := self.observe(step)) is None:
            raise StepFailed(f"{step.physical_id} is gone from the cloud")
        if observation.fault:
            raise StepFailed(observation.fault)
        return Done()

    def changed(self, step: Step) -> list[str]:
        """The properties that an update has to carry out."""
        return [
            name
            for name, field in self.properties.items()
            if field.updatable and (step.previous is None or step.previous.get(name) != step.properties[name])
        ]


class OpenStackObject(OpenStackType):
    """One object of a collection, whose fields are its properties and attributes."""

    kind: ClassVar[Collection]
    mark: ClassVar[Mark] = InDescription()
    # The field for each property or attribute whose name is not the API's. A property with None is the type's own job.
    api_names: ClassVar[Mapping[str, str | None]] = {}
    # Lists whose order counts.
    ordered: ClassVar[Names[str]] = ()
    # Properties that the cloud does not give back.
    write_only: ClassVar[Names[str]] = ()
    # Properties with a constraint that are emptied with "", where the others take null.
    never_null: ClassVar[Names[str]] = ()
    busy_statuses: ClassVar[Names[str]] = ()
    failed_statuses: ClassVar[Names[str]] = ("ERROR",)
    # Whether it lingers after the call that deletes it.
    is_deleted_slowly: ClassVar[bool] = False

    def create(self, step: Step) -> Progress:
        api = api_of(step)
        return NotYet(api.create(self.kind, self.mark.put(self.creation(api, step), step.token))["id"], after=0)

    def poll_create(self, step: Step) -> Progress:
        api = api_of(step)
        if waiting := self.waiting(found := self.require(api, step)):
            return waiting
        if self.mark.is_on(found, step.token):
            self.send(api, step, self.mark.restored(found, step.properties, step.token))
        self.apply(api, step, [name for name, value in step.properties.items() if value is not None])
        return Done()

    def update(self, step: Step) -> Progress:
        api, changed = api_of(step), self.changed(step)
        if fields := self.changes(api, step, changed):
            self.send(api, step, fields)
        self.apply(api, step, changed)
        return NotYet(after=0) if self.busy_statuses else Done()

    def poll_update(self, step: Step) -> Progress:
        return self.waiting(self.require(api_of(step), step)) or Done()

    def delete(self, step: Step) -> Progress:
        was_there = api_of(step).delete(self.kind, str(step.physical_id))
        return NotYet() if was_there and self.is_deleted_slowly else Done()

    def poll_delete(self, step: Step) -> Progress:
        return Done() if self.fetch(api_of(step), step) is None else NotYet()

    def find(self, step: Step) -> list[str]:
        listed = api_of(step).list(self.kind, **self.mark.filters(step.token))
        return [found["id"] for found in listed if self.mark.is_on(found, step.token)]

    def observe(self, step: Step) -> Observation | None:
        api = api_of(step)
        if (found := self.fetch(api, step)) is None:
            return None
        return Observation(self.read_back(api, step, found), self.fault(found))

    def attribute(self, step: Step, name: str) -> Any:
        if "object" not in step.memo:
            step.memo["object"] = self.fetch(api_of(step), step)
        if (found := step.memo["object"]) is None:
            return None
        return found if name == "show" else found.get(self.api_names.get(name) or name)

    def sent(self, api: Api, step: Step, name: str) -> Any:
        """A property's value as the cloud takes it; None if it is not set."""
        value = with_ids(api, self.properties[name], step.properties[name])
        return step.physical_name if name == "name" and not value else value

    def holds(self, api: Api, name: str, sent: Any, actual: Any) -> bool:
        """Whether the cloud's value is what sending this one leads to."""
        return agrees(sent, actual, in_order=name in self.ordered)

    def as_property(self, name: str, actual: Any) -> Any:
        """The cloud's value as a template would give it."""
        return actual

    def creation(self, api: Api, step: Step) -> Object:
        """The fields of the create call, less the mark."""
        fields = {key: self.sent(api, step, name) for name, key in self.keys(self.properties).items()}
        return {key: value for key, value in fields.items() if value is not None}

    def changes(self, api: Api, step: Step, changed: Names[str]) -> Object:
        """The fields of the update call. What is no longer set is emptied, but for a number or a truth value."""
        fields = {}
        for name, key in self.keys(changed).items():
            field, value = self.properties[name], self.sent(api, step, name)
            if value is not None or (field.constraint and name not in self.never_null):
                fields[key] = value
            elif isinstance(field, String | List | Map):
                fields[key] = "" if isinstance(field, String) else [] if isinstance(field, List) else {}
        return fields

    def apply(self, api: Api, step: Step, names: Names[str]) -> None:
        """Carry out those of these properties that need calls of their own, after a create and in an update."""

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        """See Observation. A property that is not set is the cloud's to choose."""
        actual = {}
        for name, key in self.keys(step.properties).items():
            if (wanted := step.properties[name]) is not None and key in found and name not in self.write_only:
                with suppress(BadValue):  # what it named has been renamed or deleted, which says nothing of this object
                    if (sent := self.sent(api, step, name)) is not None:
                        is_same = self.holds(api, name, sent, found[key])
                        actual[name] = wanted if is_same else self.as_property(name, found[key])
        return actual

    def send(self, api: Api, step: Step, fields: Object) -> None:
        api.update(self.kind, str(step.physical_id), fields)

    def fetch(self, api: Api, step: Step) -> Object | None:
        return api.get(self.kind, str(step.physical_id))

    def require(self, api: Api, step: Step) -> Object:
        if (found := self.fetch(api, step)) is None:
            raise StepFailed(f"the {self.kind.noun} {step.physical_id} is gone from the cloud")
        return found

    def fault(self, found: Object) -> str | None:
        if found.get("status") not in self.failed_statuses:
            return None
        words = (found.get("fault") or {}).get("message")
        return f"the {self.kind.noun} went to status {found['status']}{f': {words}' if words else ''}"

    def waiting(self, found: Object) -> NotYet | None:
        """Raises if it has failed."""
        if fault := self.fault(found):
            raise StepFailed(fault)
        is_busy = found.get("status") in self.busy_statuses
        return NotYet(waiting_for=f"the {self.kind.noun}, which is {found['status']}") if is_busy else None

    def keys(self, names: Names[str]) -> dict[str, str]:
        """The field for each of these properties that is one."""
        return {name: key for name in names if (key := self.api_names.get(name, name))}
