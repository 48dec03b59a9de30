"""What was asked of a stack, and what the REST API shows of it."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple


class Answer(Enum):
    ACCEPTED = "accepted"
    UNKNOWN = "unknown"


class Wanted(NamedTuple):
    """What the object in a slot must be like. `uses` names another slot."""

    label: str = ""
    image: str = ""
    uses: str = ""


@dataclass(frozen=True)
class Shape:
    """The parameters of stack.yaml."""

    label: str = "first"
    image: str = "first"
    flavor: str = "first"
    size: int = 2

    def slots(self) -> dict[str, Wanted]:
        return {
            "base": Wanted(self.label, self.image),
            "lower": Wanted(image=self.flavor, uses="base"),
            "upper": Wanted(uses="lower"),
            "top": Wanted(uses="upper"),
            **{f"member-{index}": Wanted(self.label, uses="base") for index in range(self.size)},
        }


@dataclass(eq=False)
class Request:
    """One that `fails` asks for an object that cannot be built, so it must be rolled back."""

    serial: str
    action: str
    shape: Shape = field(default_factory=Shape)
    fails: bool = False
    answer: Answer = Answer.UNKNOWN
    was_seen_complete: bool = False

    @property
    def flaw(self) -> str:
        return f"<the flaw of {self.serial}>" if self.fails else ""

    def __str__(self) -> str:
        return f"{'failing ' if self.fails else ''}{self.action} {self.serial} ({self.answer.value})"


@dataclass
class View:
    """`serial` is from the stack's parameters. `objects` are the ids that it and its nested stacks list."""

    status: str
    reason: str = ""
    serial: str = ""
    objects: list[str] = field(default_factory=list)

    @property
    def is_busy(self) -> bool:
        return self.status.endswith("IN_PROGRESS")


ABSENT, DELETED = "ABSENT", "DELETE_COMPLETE"


@dataclass
class History:
    """The requests for one stack, whose name is never used again."""

    project: str
    name: str
    requests: list[Request] = field(default_factory=list)
    id: str = ""

    def deciding(self) -> list[Request]:
        """Those that may have been carried out last. One with an unknown outcome can land at any later time."""
        accepted = [request for request in self.requests if request.answer is Answer.ACCEPTED]
        unknown = [request for request in self.requests if request.answer is Answer.UNKNOWN]
        return accepted[-1:] + [request for request in unknown if not (accepted and request.action == "CREATE")]

    def fallbacks(self) -> list[Request | None]:
        """Where a rollback may lead: one that was superseded may have completed first. None is an empty stack."""
        found: list[Request | None] = [None]
        for request in self.requests:
            if request.was_seen_complete:
                found = [earlier for earlier in found if earlier and earlier.answer is Answer.UNKNOWN]
            if request.action != "DELETE" and not request.fails:
                found.append(request)
        return found

    def confirm(self, request: Request) -> None:
        """Note that its outcome has been seen, which leaves less room to the outcomes after it."""
        self.requests.remove(request)
        self.requests.append(request)
        request.answer, request.was_seen_complete = Answer.ACCEPTED, not request.fails
