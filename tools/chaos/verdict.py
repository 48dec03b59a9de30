"""Judges from the cloud's ledger and the REST API's answers alone."""

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from typing import NamedTuple

from tools.chaos.evidence import ABSENT, DELETED, Answer, History, Request, View
from tools.chaos.ledger import CloudObject

Objects = Mapping[str, CloudObject]


class Kind(Enum):
    ORPHAN = "orphans"
    DUPLICATE = "duplicates left"
    MISSING = "listed objects that the cloud lacks"
    WRONG = "objects unlike their template"
    STUCK = "stacks stuck"
    LOST = "accepted requests lost"
    BAD_ANSWER = "HTTP 500s and other wrong answers"
    BAD_EXIT = "processes that exited by themselves or failed to drain"


class Finding(NamedTuple):
    kind: Kind
    subject: str
    detail: str


def judge(stacks: Iterable[tuple[History, View]], living: Objects) -> list[Finding]:
    """For a cluster that has had time to finish, and to find its strays."""
    findings, listed = [], set()
    for history, view in stacks:
        findings += judge_stack(history, view, living)
        listed.update(view.objects)
    filled = {(living[key].stack, living[key].slot) for key in listed & living.keys()}
    for key, stray in living.items():
        if key not in listed:
            kind = Kind.DUPLICATE if (stray.stack, stray.slot) in filled else Kind.ORPHAN
            findings.append(Finding(kind, key, f"made for {stray.slot} of {stray.stack} with the token {stray.token}"))
    return findings


def judge_stack(history: History, view: View, living: Objects) -> list[Finding]:
    """For a stack whose operation should have ended."""
    if view.status == ABSENT and all(request.answer is not Answer.ACCEPTED for request in history.requests):
        return []
    if (cause := cause_of(history, view)) is None:
        has_ended_well = view.status == ABSENT or view.status.endswith("COMPLETE")
        is_an_older_outcome = view.status != "ROLLBACK_COMPLETE" or any(_leads_to(r, view) for r in history.requests)
        kind = Kind.LOST if has_ended_well and is_an_older_outcome else Kind.STUCK
        asked = ", ".join(map(str, history.requests))
        return [Finding(kind, history.name, f"{view.status} at {view.serial} ({view.reason}) after {asked}")]
    if cause.action == "DELETE":
        return []
    if missing := [key for key in view.objects if key not in living or living[key].gone_at is not None]:
        return [Finding(Kind.MISSING, key, f"{history.name} lists it after {cause}") for key in missing]
    goal: Request | None = cause
    if cause.fails:
        fallbacks = history.fallbacks()
        goal = next((request for request in fallbacks if request and request.serial == view.serial), None)
        if goal is None and None not in fallbacks:
            return [Finding(Kind.LOST, history.name, f"{cause} rolled back to {view.serial}, not the last good state")]
    differences = _differences(history, goal, [living[key] for key in view.objects])
    return [Finding(Kind.WRONG, f"{history.name}/{slot}", f"{text} after {cause}") for slot, text in differences]


def cause_of(history: History, view: View) -> Request | None:
    """The request that explains the stack's state, if any may."""
    return next((request for request in history.deciding() if _leads_to(request, view)), None)


def _leads_to(request: Request, view: View) -> bool:
    if request.action == "DELETE":
        return view.status == DELETED
    if request.fails:
        return view.status == "ROLLBACK_COMPLETE" and request.flaw in view.reason
    return view.status == f"{request.action}_COMPLETE" and view.serial == request.serial


def _differences(history: History, goal: Request | None, listed: list[CloudObject]) -> Iterator[tuple[str, str]]:
    wanted = goal.shape.slots() if goal else {}
    by_slot = {found.slot: found for found in listed}
    for slot in wanted.keys() - by_slot.keys():
        yield slot, "no object is listed"
    for found in listed:
        if found.stack != history.name or found.slot not in wanted or by_slot[found.slot] is not found:
            yield found.slot, f"{found.id} is listed, but not wanted"
            continue
        label, image, uses = wanted[found.slot]
        used_id = by_slot[uses].id if uses in by_slot else ""
        # Any label that was written will do: no cloud can keep a paused worker's late write from coming last.
        if label not in found.labels or (found.image, found.uses, found.flaw) != (image, used_id, ""):
            yield found.slot, f"{found} is not {wanted[found.slot]}"
