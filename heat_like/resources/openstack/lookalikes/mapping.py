"""A look-alike has a schema of its own, and a native type does its work.

    class Volume(LookAlike):
        native = volumes.Volume()
        properties = {"Size": Integer("Size in GiB."), "Tags": key_values("Its metadata.")}
        mapped = {"size": From("Size"), "metadata": From("Tags", forth=as_map, back=as_key_values)}

For a rule that needs the cloud, let `native` be a subclass of the native type.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

from heat_like.resources.contract import Done, Observation, ResourceType, Step
from heat_like.resources.facilities import Signalled
from heat_like.resources.schema import Fault, List, Map, String, renamed
from heat_like.secrecy import Secrecy, within
from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown
from heat_like.template.evaluator.function import BadValue

_TRAITS = ("connector", "has_effects", "safe_to_repeat", "repairs_in_place", "holds_data", "takes_signals")


class From:
    """The look-alike's properties that one native property is made of. With none, `forth` gives a constant.

    `forth` takes their values, and may raise BadValue. It is not called if one is unknown, or if all are null.
    `back` takes the native value that `observe` has found to differ, and gives that of the source, or a tuple for
    several. A `forth` without a `back` shows no drift.
    """

    def __init__(
        self, *sources: str, forth: Callable[..., Any] | None = None, back: Callable[[Any], Any] | None = None
    ) -> None:
        self.sources, self.forth, self.back = sources, forth, back

    def native_value(self, properties: dict[str, Any]) -> Any:
        values = [properties.get(source) for source in self.sources]
        if holds_unknown(values):
            return UNKNOWN
        if values and all(value is None for value in values):
            return None
        return self.forth(*values) if self.forth else values[0]

    def own_values(self, actual: Any) -> dict[str, Any]:
        if self.back is None:
            return {} if self.forth else {self.sources[0]: actual}
        values = self.back(actual)
        return dict(zip(self.sources, values if len(self.sources) > 1 else [values], strict=True))


def key_values(description: str, *, updatable: bool = False) -> List:
    """The schema of AWS's tags."""
    fields = {"Key": String("The key.", required=True), "Value": String("The value.", required=True)}
    return List(description, updatable=updatable, item=Map("One pair.", fields=fields))


def as_map(pairs: list[dict[str, Any]]) -> dict[str, Any]:
    return {pair["Key"]: pair["Value"] for pair in pairs}


def as_key_values(entries: dict[str, Any] | None) -> list[dict[str, Any]]:
    return [{"Key": key, "Value": value} for key, value in (entries or {}).items()]


def _passed_on(name: str) -> Any:
    def method(self: "LookAlike", step: Step) -> Any:
        return getattr(self.native, name)(self.native_step(step))

    return method


class LookAlike(ResourceType):
    """Its physical id and its data are the native type's. `Ref` gives that id, or its `reference_attribute`."""

    native: ClassVar[ResourceType]
    # By native property. Those that are left out have their defaults.
    mapped: ClassVar[Mapping[str, From]] = {}
    # The native attribute for each whose name differs.
    attribute_names: ClassVar[Mapping[str, str]] = {}

    def __init_subclass__(cls) -> None:
        if "native" in vars(cls):
            for trait in set(_TRAITS) - set(vars(cls)):
                setattr(cls, trait, getattr(cls.native, trait))

    def native_properties(self, properties: dict[str, Any], faults: list[Fault] | None = None) -> dict[str, Any]:
        """Checked, with defaults. A faulty value stays as it is: what was observed need not fit the schema."""
        values, faults = dict[str, Any](), [] if faults is None else faults
        for name, origin in self.mapped.items():
            try:
                values[name] = origin.native_value(properties)
            except BadValue as error:  # a plan may come here before `validate`, which waits until all is known
                values[name] = UNKNOWN
                faults.append(Fault((name,), error))
        checked = self.native.check_properties({name: v for name, v in values.items() if v is not None}, faults)
        return checked | {str(fault.path[0]): values.get(str(fault.path[0])) for fault in faults if fault.path}

    def native_step(self, step: Step) -> Step:
        secrecy: dict[str, Secrecy] = {
            name: True
            for name, origin in self.mapped.items()
            if any(within(step.secrecy, source) for source in origin.sources)
        }
        return replace(
            step,
            properties=self.native_properties(step.properties),
            previous=None if step.previous is None else self.native_properties(step.previous),
            secrecy=secrecy or False,
        )

    @property
    def can_observe(self) -> bool:
        return self.native.can_observe

    def validate(self, properties: dict[str, Any]) -> None:
        faults: list[Fault] = []
        native = self.native_properties(properties, faults)
        for path, error, _ in faults:
            subject = " or ".join(self._sources(map(str, path[:1]))) or ".".join(map(str, path))
            raise BadValue(f"{subject}: {error.message}", *error.values, kind=error.kind)
        self.native.validate(native)

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        native = self.native.replacing_properties(self.native_properties(old), self.native_properties(new))
        names = {*super().replacing_properties(old, new), *self._sources(native)}
        return [name for name in self.properties if name in names and old.get(name) != new.get(name)]

    def must_replace(self, data: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> bool:
        return self.native.must_replace(data, self.native_properties(old), self.native_properties(new))

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return self.native.must_delete_first(self.native_properties(old), self.native_properties(new))

    def displaces(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return self.native.displaces(self.native_properties(old), self.native_properties(new))

    def offers(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return self.native.offers(self._as_written(properties))

    def awaits(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        return self.native.awaits(self._as_written(properties))

    def cloud_name(self, properties: dict[str, Any]) -> str | None:
        return self.native.cloud_name(self.native_properties(properties))

    prepare = _passed_on("prepare")
    create, poll_create = _passed_on("create"), _passed_on("poll_create")
    update, poll_update = _passed_on("update"), _passed_on("poll_update")
    delete, poll_delete = _passed_on("delete"), _passed_on("poll_delete")
    suspend, poll_suspend = _passed_on("suspend"), _passed_on("poll_suspend")
    resume, poll_resume = _passed_on("resume"), _passed_on("poll_resume")
    check, poll_check = _passed_on("check"), _passed_on("poll_check")
    metadata, find, cancel = _passed_on("metadata"), _passed_on("find"), _passed_on("cancel")

    def observe(self, step: Step) -> Observation | None:
        native_step = self.native_step(step)
        if (observation := self.native.observe(native_step)) is None:
            return None
        read = {name: actual for name, actual in observation.properties.items() if name in self.mapped}
        own = {source: step.properties.get(source) for source in self._sources(read)}
        for name, actual in read.items():
            if actual != native_step.properties.get(name):
                own |= self.mapped[name].own_values(actual)
        return Observation(own, observation.fault)

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        return self.native.adopt(self.native_step(step), metadata)

    def check_signal(self, body: Any) -> None:
        self.native.check_signal(body)

    def signal(self, step: Step, body: Any) -> Signalled:
        return self.native.signal(self.native_step(step), body)

    def attribute(self, step: Step, name: str) -> Any:
        return self.native.attribute(self.native_step(step), self.attribute_names.get(name, name))

    def _sources(self, native_names: Iterable[str]) -> list[str]:
        return [source for name in native_names if name in self.mapped for source in self.mapped[name].sources]

    def _as_written(self, properties: dict[str, Any]) -> dict[str, Any]:
        values = {}
        for name, origin in self.mapped.items():
            # These are not checked, so a value may have any shape. The check reports that, and it orders nothing.
            with suppress(BadValue, AttributeError, LookupError, TypeError, ValueError):
                values[name] = origin.native_value(properties)
        written: dict[str, Any] = renamed(Map("", fields=self.native.properties), values)
        return written
