"""The operations of one node instance, in the order that the standard gives them."""

from collections.abc import Iterable

from heat_like.engine.runs.operation import Operation
from heat_like.engine.runs.walk import StepFailure, Task
from heat_like.engine.topology.calls import Caller, Stage, link_stages, own_stage
from heat_like.engine.topology.progress import record_of, set_state
from heat_like.records import COMPLETE, CREATE, DELETE, FAILED, IN_PROGRESS, SUSPEND, Copy
from heat_like.template.tosca.compiled.specs import DELETED, INITIAL, STARTED

_STOPPED_STATES = ("configured", "stopped", "deleting")


class Lifecycle:
    def __init__(self, operation: Operation) -> None:
        self._operation, self._ledger = operation, operation.ledger

    def deploy(self, copy: Copy, incoming: list[Stage]) -> Task:
        """`incoming` are the stages of the relationships whose target it is."""
        yield from self._as_action(copy, CREATE, self.bring_up(copy, incoming, CREATE))

    def undeploy(self, copy: Copy) -> Task:
        record_of(copy)["is_leaving"] = True
        yield from self._as_action(copy, DELETE, self.take_down(copy, DELETE, "undeploy"))

    def suspend_or_resume(self, copy: Copy, action: str) -> Task:
        stage = own_stage(copy, "Standard.stop" if action == SUSPEND else "Standard.start")
        state = record_of(copy)["state"]

        def calls() -> Task:
            if state not in (INITIAL, DELETED, *(_STOPPED_STATES if action == SUSPEND else [STARTED])):
                yield from Caller(self._operation, action).call(copy, stage, f"{self._operation.goal.number}/")

        yield from self._as_action(copy, action, calls())

    def begin(self, copy: Copy, action: str) -> None:
        if copy.state != f"{action}_{IN_PROGRESS}":
            copy.goal, copy.physical_id = self._operation.goal.number, record_of(copy)["spec"]["id"]
            self._ledger.set_copy(copy, action, IN_PROGRESS)

    def finish(self, copy: Copy, action: str) -> None:
        if action == CREATE:
            record = record_of(copy)
            # Only what tells an update which operations have run is kept.
            done = (mark for mark, how in record["marks"].items() if how is True and "/" not in mark)
            record["is_deployed"], record["marks"] = True, dict.fromkeys(done, True)
        elif action == DELETE:
            record_of(copy)["values"] = {}
        self._ledger.set_copy(copy, action, COMPLETE)

    def bring_up(self, copy: Copy, incoming: list[Stage], action: str) -> Task:
        caller, record = Caller(self._operation, action), record_of(copy)

        def run(stages: Iterable[Stage]) -> Task:
            for stage in stages:
                yield from caller.call(copy, stage, stage.mark, is_last=stage.name != "Standard.configure")

        def of_target(name: str) -> list[Stage]:
            return [stage for stage in incoming if stage.name == f"Configure.{name}"]

        # These are still to do if the target had started before this node was added.
        yield from run(link_stages(copy, "pre_configure_target", "post_configure_target"))
        yield from run([own_stage(copy, "Standard.create")])
        if "Standard.start" not in record["marks"]:
            set_state(self._ledger, copy, "configuring")
        yield from run([*link_stages(copy, "pre_configure_source"), *of_target("pre_configure_target")])
        yield from run([own_stage(copy, "Standard.configure")])
        yield from run([*link_stages(copy, "post_configure_source"), *of_target("post_configure_target")])
        yield from run([own_stage(copy, "Standard.start"), *link_stages(copy, "add_target", "add_source")])
        set_state(self._ledger, copy, STARTED)

    def take_down(self, copy: Copy, action: str, run_id: str) -> Task:
        """A node that failed before its start is stopped too, as in xOpera: many a create starts a service."""
        caller, record = Caller(self._operation, action), record_of(copy)
        if record["state"] in (INITIAL, DELETED):
            return
        is_linked = record["is_deployed"] or record["state"] == STARTED
        stages = link_stages(copy, "remove_target", "remove_source") if is_linked else []
        stages += [] if record["state"] in _STOPPED_STATES else [own_stage(copy, "Standard.stop")]
        for stage in (*stages, own_stage(copy, "Standard.delete")):
            yield from caller.call(copy, stage, f"{run_id}/{stage.mark}")

    def _as_action(self, copy: Copy, action: str, calls: Task) -> Task:
        def task() -> Task:
            self.begin(copy, action)
            try:
                yield from calls
            except StepFailure as failure:
                self._ledger.set_copy(copy, action, FAILED, failure.reason)
                raise
            self.finish(copy, action)

        # Of the nodes that are ready, the first in the template goes first, as in xOpera.
        yield from self._operation.workers.passing(task(), rank=copy.created_at)


def incoming_stages(copies: Iterable[Copy]) -> dict[str, list[Stage]]:
    """By target: what the relationships of nodes that are not deployed yet do around its configuration."""
    incoming: dict[str, list[Stage]] = {}
    for copy in copies:
        if copy.details.node and not copy.details.node["is_deployed"]:
            targets = {link["id"]: link["target"] for link in copy.details.node["spec"]["links"]}
            for stage in link_stages(copy, "pre_configure_target", "post_configure_target"):
                incoming.setdefault(targets[stage.link], []).append(stage)
    return incoming
