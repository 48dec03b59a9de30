"""Why a goal failed, noted as it happens: a rollback leaves neither the failed rows nor the template of their lines."""

import re

from heat_like.engine.runs.ledger import STACK_TYPE, Ledger
from heat_like.records import FAILED, RUN, Cause, Copy, Goal
from heat_like.template.loading.source import Where
from heat_like.template.problems import TemplateError

# They are stored with the goal, which every poll reads. The rows tell of the rest.
_MOST_NOTED = 100
# As far as `resources.NAME.properties.KEY`. Below that, a path may hold the keys of a hidden map.
_STEPS_TO_A_PROPERTY = 4
_CANCELLATION = re.compile(
    r"(^|: )(Cancelled( by a newer request|: the (stack|resource) [a-z ]+)|Stack \w+ cancelled)$"
)


def is_cancellation(reason: str) -> bool:
    """Whether the engine stopped the step, for a request or for another's failure."""
    return bool(_CANCELLATION.search(reason[-100:]))


def place_of(path: list[str]) -> str:
    """As a status reason names a resource."""
    return ".".join(f"resources.{name}" for name in path)


def where_of(error: Exception | None) -> Where | None:
    for problem in error.problems if isinstance(error, TemplateError) else ():
        if where := problem.where:
            return Where(where.source, where.path[:_STEPS_TO_A_PROPERTY]) if problem.secret else where
    return None


def located(where: Where | None) -> tuple[str | None, int | None, str | None]:
    """The file, the line and the path in the file."""
    if where is None:
        return None, None, None
    return where.source.name, where.source.locate(where.path, on_key=True).line + 1, where.dotted


class Causes:
    def __init__(self, ledger: Ledger, goal: Goal) -> None:
        self._ledger, self._goal = ledger, goal
        self._noted: dict[str, Cause] = {}

    def note(self, copy: Copy, action: str, reason: str, where: Where | None) -> None:
        if len(self._noted) < _MOST_NOTED and copy.id not in self._noted and not is_cancellation(reason):
            self._noted[copy.id] = {
                **self._of_stack(reason, where),
                "copy_id": copy.id,
                "path": self._ledger.path(copy.stack_id, copy.name),
                "type_name": copy.type_name,
                "physical_id": copy.physical_id,
                "status": f"{action}_{FAILED}",
            }

    def note_stack(self, reason: str, where: Where | None) -> None:
        self._noted.setdefault("", self._of_stack(reason, where))

    def to_store(self, reason: str) -> list[Cause]:
        """For the end of a goal that has failed."""
        earlier = self._goal.terms.causes
        if not (self._goal.moves_root or self._goal.action == RUN):
            return earlier
        return [*earlier, *(self._noted.values() or [self._of_stack(reason, None)])]

    def _of_stack(self, reason: str, where: Where | None) -> Cause:
        return {
            "goal_action": self._goal.action,
            "copy_id": "",
            "path": [],
            "type_name": STACK_TYPE,
            "physical_id": self._ledger.root.id,
            "status": f"{self._goal.action}_{FAILED}",
            "reason": reason,
            "place": located(where),
        }
