"""What a resource type is. A type knows its part of the world, and nothing of SQL, locks, sleeps or retries."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias, cast

from heat_like.errors import HeatLikeError
from heat_like.resources.facilities import Facilities, Signalled
from heat_like.resources.schema import Attribute, Fault, Property, check_fields
from heat_like.secrecy import Secrecy
from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import TemplateError

# How a stack gets into one cloud. What it holds is its connector's business.
Login: TypeAlias = dict[str, Any]


class StepFailed(Exception):
    """The step cannot succeed; the message is for the user. `left_nothing` disowns an id that a create gave early."""

    def __init__(self, message: str, *, left_nothing: bool = False) -> None:
        super().__init__(message)
        self.left_nothing = left_nothing


class TryAgain(StepFailed):
    """The cloud cannot answer now. The same method is called again with back-off, and not within `after` seconds.

    If the call `may_have_acted`, as after a timeout, a create is first looked for with `find`. The step fails with
    this message after a dozen such answers in a row.
    """

    def __init__(self, message: str, *, after: float = 0, may_have_acted: bool = False) -> None:
        super().__init__(message)
        self.after, self.may_have_acted = after, may_have_acted


@dataclass
class Done:
    """The step has ended. What is given here is stored, encrypted; None keeps what was stored."""

    physical_id: str | None = None
    data: dict[str, Any] | None = None


@dataclass
class NotYet(Done):
    """Store this, then poll again: in `after` seconds, or else with back-off. `waiting_for` tells users why.

    A type without effects is polled only after `after`, or when a signal reaches it or a neighbour that it has read.
    """

    after: float | None = None
    waiting_for: str | None = None


# What an action gives: Done, or its subclass NotYet.
Progress = Done


@dataclass
class Observation:
    """An object as the cloud has it.

    `properties` holds those that can be read back. One that agrees with the step's must be given as the step has it: a
    name for an id, or null for the cloud's own choice. An object with a `fault` is beyond repair by an update.
    """

    properties: dict[str, Any] = field(default_factory=dict)
    fault: str | None = None


@dataclass(frozen=True)
class Sibling:
    """Stands for `get_resource` of this resource, in the properties that `offers` and `awaits` are given."""

    name: str


@dataclass
class Step:
    """What one call of a type is told.

    `token` is the same for every attempt at a step: mark what you create with it, so that `find` can tell it.
    `previous` holds the properties before an update, with what `observe` has found laid over them. It is None if the
    last step failed and the type cannot observe. `directory` is the folder that the request was made in, and `spool` a
    private folder that outlives the process. `memo` is shared by the attributes that one request reads.

    The rest is for the built-in types. `engine` is there only for those without effects, and in `prepare`, `metadata`
    and `adopt`. `prepared` is what `prepare` gave, and `displaced` the id of the object that this one `displaces`.
    """

    name: str
    physical_name: str
    properties: dict[str, Any]
    secrecy: Secrecy = False
    previous: dict[str, Any] | None = None
    physical_id: str | None = None
    data: dict[str, Any] = field(default_factory=dict)
    token: str = ""
    attempt: int = 1
    directory: str = ""
    spool: str = ""
    memo: dict[str, Any] = field(default_factory=dict)
    engine: Facilities = cast(Facilities, None)  # noqa: RUF009
    login: Login = field(default_factory=dict, repr=False)
    stack_id: str = ""
    started_at: float = 0
    prepared: dict[str, Any] = field(default_factory=dict, repr=False)
    displaced: str | None = None


class ResourceType:
    """The base of all types. One instance serves all resources, on many threads, so it keeps no state.

    Each action has a method that starts it and one that polls it. Deleting what is gone must succeed.
    """

    properties: Mapping[str, Property] = {}
    attributes: ClassVar[Mapping[str, Attribute]] = {}
    # A type without effects runs in the engine, and may be run again at any time.
    has_effects: ClassVar[bool] = True
    # Whether a step may start again when a crash has hidden how far it got and `find` cannot tell.
    safe_to_repeat: ClassVar[bool] = False
    # Whether a resource that failed is updated next time, not replaced.
    repairs_in_place: ClassVar[bool] = False
    # Whether one that `observe` finds broken is left to `update`, because a replacement would lose what it holds.
    holds_data: ClassVar[bool] = False
    # Servers refuse a type that acts on their own machine, unless configured.
    is_local: ClassVar[bool] = False
    # Such a type takes any properties without evaluating them, and has every attribute.
    ignores_properties: ClassVar[bool] = False
    # Such a type has further attributes, whose names only a running resource knows.
    has_open_attributes: ClassVar[bool] = False
    # Whether users may signal it. Only a type without effects can take signals.
    takes_signals: ClassVar[bool] = False
    # The fields of its update_policy.
    update_policy: ClassVar[Mapping[str, Property]] = {}
    # The attribute that get_resource gives, if not the physical id.
    reference_attribute: ClassVar[str | None] = None
    # For the built-in types: the connector that gives its steps their login, and explains its client's errors.
    connector: ClassVar[str | None] = None

    @property
    def can_observe(self) -> bool:
        return type(self).observe is not ResourceType.observe

    def check_properties(self, values: dict[str, Any], faults: list[Fault]) -> dict[str, Any]:
        return check_fields(self.properties, values, (), faults)

    def validate(self, properties: dict[str, Any]) -> None:
        """Raise BadValue if properties that are each valid do not go together."""

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        """The properties whose change cannot be made in place."""
        return [
            name for name, field in self.properties.items() if not field.updatable and old.get(name) != new.get(name)
        ]

    def must_replace(self, data: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> bool:
        """Whether an update replaces the resource for a reason that the schema does not give."""
        return False

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """Whether a replacement cannot exist beside the old object, because both would have one name, say."""
        return False

    def displaces(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """Whether a replacement takes something from the old object, such as a port. A rollback takes it back."""
        return False

    def offers(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        """Keys that other resources of the stack may await. See `awaits`."""
        return ()

    def awaits(self, properties: dict[str, Any]) -> Iterable[Hashable]:
        """Resources that offer one of these keys are created before this one, unless that would close a circle.

        The properties have not been checked, and are as written: a `Sibling` stands for each reference to a resource,
        and null for what only a running one can tell. Former names are already translated.
        """
        return ()

    def prepare(self, step: Step) -> dict[str, Any]:
        """Called in the engine before a create or an update goes to a worker. It must call no cloud."""
        return {}

    def cloud_name(self, properties: dict[str, Any]) -> str | None:
        """Steps that give the same name share `max_steps_per_cloud`; None is no cloud. By default: the package's."""
        package = type(self).__module__.partition(".")[0]
        return self.connector or (None if self.is_local or package == "heat_like" else package)

    def create(self, step: Step) -> Progress:
        return Done(step.physical_name)

    def poll_create(self, step: Step) -> Progress:
        return Done()

    def update(self, step: Step) -> Progress:
        return Done()

    def poll_update(self, step: Step) -> Progress:
        return Done()

    def delete(self, step: Step) -> Progress:
        return Done()

    def poll_delete(self, step: Step) -> Progress:
        return Done()

    def suspend(self, step: Step) -> Progress:
        return Done()

    def poll_suspend(self, step: Step) -> Progress:
        return Done()

    def resume(self, step: Step) -> Progress:
        return Done()

    def poll_resume(self, step: Step) -> Progress:
        return Done()

    def check(self, step: Step) -> Progress:
        """Raise StepFailed if the object is gone or broken. The next update then replaces or repairs it."""
        return Done()

    def poll_check(self, step: Step) -> Progress:
        return Done()

    def observe(self, step: Step) -> Observation | None:
        """Read the object back, for drift and after a failure. None if it is gone."""
        return Observation()

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        """Take over an object from an export, with no visit to it. The step has the exported id and data."""
        return Done()

    def check_signal(self, body: Any) -> None:
        """Raise BadValue to refuse a signal before it is stored."""

    def signal(self, step: Step, body: Any) -> Signalled:
        raise StepFailed("it takes no signals")

    def metadata(self, step: Step) -> dict[str, Any]:
        """What the type adds to the resource's metadata. Called only when that is asked for."""
        return {}

    def find(self, step: Step) -> list[str] | None:
        """The ids of all that carries the step's token; None if this type cannot tell."""
        return None

    def cancel(self, step: Step) -> None:
        """Stop an action that has started, if that is possible. It will not be polled again."""

    def attribute(self, step: Step, name: str) -> Any:
        """Called only when something asks for this attribute."""
        return step.data.get(name)


def describe(error: Exception) -> str:
    """An error as one cause in a status reason."""
    if isinstance(error, TemplateError):
        return "; ".join(problem.brief() for problem in error.problems[:5])
    if isinstance(error, BadValue):
        return error.describe(False)
    return str(error) if isinstance(error, StepFailed | HeatLikeError) else f"{type(error).__name__}: {error}"
