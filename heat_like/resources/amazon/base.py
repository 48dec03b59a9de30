"""What the types of AWS share. A type says how to make, fetch, change and remove one object."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.fields import MARK, Document
from heat_like.resources.amazon.sessions import connect
from heat_like.resources.amazon.values import agrees, dig, is_same_policy, mark_of, tag_list, tag_map, users_tags
from heat_like.resources.connector import AMAZON
from heat_like.resources.contract import Done, NotYet, Observation, Progress, ResourceType, Step, StepFailed, TryAgain

Names = Collection[str]


def marked_tags(step: Step) -> dict[str, str]:
    return tag_map(step.properties.get("Tags")) | {MARK: step.token}


def previously(step: Step, name: str) -> Any:
    return (step.previous or {}).get(name)


class AmazonType(ResourceType):
    """A worker may die at any call, so every method must be safe to run again."""

    connector = AMAZON
    safe_to_repeat = True

    # Where `fetch` has each property or attribute that it does not have under its own name. See `dig`.
    paths: ClassVar[Mapping[str, str]] = {}
    # The properties that `make` leaves to `apply`.
    after_create: ClassVar[Names] = ()
    # Properties that can be updated and not read back.
    write_only: ClassVar[Names] = ()
    # If the first of these is set, no two objects can agree in all of them.
    unique: ClassVar[Sequence[str]] = ()
    # Whether it lingers after the call that deletes it.
    is_deleted_slowly: ClassVar[bool] = False

    def make(self, aws: Aws, step: Step) -> str:
        """The one call that creates it. Gives its id."""
        raise NotImplementedError

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        """With its tags as a list under "Tags"."""
        raise NotImplementedError

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        raise NotImplementedError

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> NotYet | None:
        """Carry out these properties, after a create and in an update. After NotYet it is called again."""
        return None

    def retag(self, aws: Aws, found: Object, added: dict[str, str], removed: list[str]) -> None:
        raise NotImplementedError

    def read(self, aws: Aws, step: Step, found: Object, name: str) -> Any:
        """A property or an attribute."""
        return dig(found, self.paths.get(name, name))

    def is_same(self, name: str, wanted: Any, actual: Any) -> bool:
        return (is_same_policy if isinstance(self.properties[name], Document) else agrees)(wanted, actual)

    def waiting(self, found: Object) -> NotYet | None:
        """While it is on its way to a state in which it can be used."""
        return None

    def fault(self, found: Object) -> str | None:
        return None

    def has_ended(self, found: Object) -> bool:
        """Whether it is deleted, though AWS still lists it."""
        return False

    def create(self, step: Step) -> Progress:
        return NotYet(self.make(connect(step.login), step), after=0)

    def poll_create(self, step: Step) -> Progress:
        names = [name for name in self.after_create if step.properties[name] != self.properties[name].default]
        return self._settle(step, names) or Done(data=step.data | {"token": step.token})

    def update(self, step: Step) -> Progress:
        names = [
            name
            for name, field in self.properties.items()
            if field.updatable and step.properties[name] != (step.previous or {}).get(name, field.default)
        ]
        return self._settle(step, names) or Done()

    def poll_update(self, step: Step) -> Progress:
        return self.update(step)

    def delete(self, step: Step) -> Progress:
        if (found := self.current(step)) is None:
            return Done()
        self.remove(connect(step.login), step, found)
        return NotYet() if self.is_deleted_slowly else Done()

    def poll_delete(self, step: Step) -> Progress:
        return Done() if self.current(step) is None else NotYet()

    def check(self, step: Step) -> Progress:
        if (found := self.current(step)) is None:
            raise StepFailed(f"{step.physical_id} is gone from AWS")
        if fault := self.fault(found):
            raise StepFailed(fault)
        return Done()

    def observe(self, step: Step) -> Observation | None:
        if (found := self.current(step)) is None:
            return None
        # What no update can change, nobody else can.
        names = [name for name, field in self.properties.items() if field.updatable and name not in self.write_only]
        return Observation(self.read_back(step, found, names), self.fault(found))

    def attribute(self, step: Step, name: str) -> Any:
        if "object" not in step.memo:
            # What a step reads is stored, so there a new object must not pass for one that is gone.
            step.memo["object"] = self.require(step) if step.token else self.current(step)
        return step.memo["object"] and self.read(connect(step.login), step, step.memo["object"], name)

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        is_taken = bool(self.unique and old.get(self.unique[0]))
        return is_taken and all(old.get(name) == new.get(name) for name in self.unique)

    def read_back(self, step: Step, found: Object, names: Names) -> dict[str, Any]:
        """See Observation. A property that is not set is AWS's to choose."""
        aws, values = connect(step.login), {}
        for name in names:
            if (wanted := step.properties.get(name)) is None:
                continue
            if name == "Tags":
                values[name] = wanted if tag_map(wanted) == users_tags(found) else tag_list(users_tags(found))
            else:
                actual = self.read(aws, step, found, name)
                values[name] = wanted if self.is_same(name, wanted, actual) else actual
        return values

    def current(self, step: Step) -> Object | None:
        found = self._marked(step)
        return None if found is None or self.has_ended(found) else found

    def require(self, step: Step) -> Object:
        if (found := self._marked(step)) is None:
            raise TryAgain(f"AWS does not know {step.physical_id}")  # a new object takes a while to be listed
        return found

    def _marked(self, step: Step) -> Object | None:
        """None too if its name or address has since gone to the object of another resource."""
        found = self.fetch(connect(step.login), step.physical_id) if step.physical_id else None
        mark = found and mark_of(found)
        return None if mark and mark != step.data.get("token", mark) else found

    def _settle(self, step: Step, names: Names) -> NotYet | None:
        aws, found = connect(step.login), self.require(step)
        if fault := self.fault(found):
            raise StepFailed(fault)
        if waiting := self.waiting(found):
            return waiting
        if "Tags" in names:
            wanted, actual = tag_map(step.properties["Tags"]), users_tags(found)
            added = {key: value for key, value in wanted.items() if actual.get(key) != value}
            removed = [key for key in tag_map(previously(step, "Tags")) if key in actual and key not in wanted]
            if added or removed:
                self.retag(aws, found, added, removed)
        return self.apply(aws, step, found, names)
