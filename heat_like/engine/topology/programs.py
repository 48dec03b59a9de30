"""Runs workflows and triggers. Each activity is marked in the row of its node, so that a new run skips it."""

import json
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from heat_like.engine.runs.operation import Operation
from heat_like.engine.runs.walk import Gate, Graph, StepFailure, Task
from heat_like.engine.topology.calls import Caller, Stage
from heat_like.engine.topology.lifecycle import Lifecycle, incoming_stages
from heat_like.engine.topology.progress import record_of, set_state
from heat_like.records import COMPLETE, CREATE, DELETE, FAILED, IN_PROGRESS, RUN, Copy, Stack
from heat_like.template.problems import TemplateError
from heat_like.template.tosca.compiled.specs import (
    DELETED,
    DEPLOY,
    INITIAL,
    UNDEPLOY,
    Activity,
    Condition,
    Program,
    StepSpec,
    Target,
)

# How a step ended. One is `_BLOCKED` by a failure before it, and `_IDLE` if it is for a failure that did not come.
_PASSED, _FAILED, _BLOCKED, _IDLE = range(4)


class Runner:
    """It acts only on `copies`. `run_id` begins its marks."""

    def __init__(self, operation: Operation, action: str, run_id: str, copies: dict[str, Copy]) -> None:
        self._operation, self._ledger, self._action = operation, operation.ledger, action
        self._run_id, self._copies = run_id, copies
        self._caller, self._lifecycle = Caller(operation, action, notes_ends=True), Lifecycle(operation)
        self._turns: dict[str, Gate] = defaultdict(lambda: Gate(1))  # a copy has one step in flight at most
        self.acted_on: set[str] = set()

    def run(self, program: Program, path: str = "") -> Task:
        """A failure lets the steps for it, and those beside it, run. Then the program fails."""
        steps, path = program["steps"], path or self._run_id
        self._check_preconditions(program, path)
        before: dict[str, list[str]] = {name: [] for name in steps}
        for name, step in steps.items():
            for later in {*step["on_success"], *step["on_failure"]}:
                before[later].append(name)
        ends: dict[str, int] = {}
        failures: list[StepFailure] = []

        def run_step(name: str) -> Task:
            ends[name] = _verdict(name, before[name], steps, ends)
            try:
                if ends[name] == _PASSED:
                    yield from self._step(steps[name], f"{path}/{name}")
            except StepFailure as failure:
                ends[name] = _FAILED
                failures.append(failure)

        yield Graph(before, run_step, keeps_going=True)
        if failures:
            raise failures[0]

    def _check_preconditions(self, program: Program, path: str) -> None:
        if not program["preconditions"] or any(self._has_begun(copy, path) for copy in self._copies.values()):
            return
        for key, condition in program["preconditions"].items():
            if (copy := self._copies.get(key) or self._sources.get(key)) and not self._holds(condition, copy):
                raise StepFailure(f"The precondition of {program['name']} does not hold for {key}")

    def _step(self, step: StepSpec, path: str) -> Task:
        left_out = set()
        for key, condition in step["filters"].items():
            copy = self._copies.get(key) or self._sources.get(key)
            if copy and not self._has_begun(copy, path) and not self._holds(condition, copy):
                left_out.add(key)
                self._ledger.note(
                    copy, self._action, IN_PROGRESS, f"Skipping {path.rpartition('/')[2]}: its condition is false"
                )
        for number, activity in enumerate(step["activities"]):
            if "program" in activity:
                if not step["filters"] or len(left_out) < len(step["filters"]):
                    yield from self.run(activity["program"], f"{path}/{number}")
                continue
            targets = {target["link"] or target["instance"]: target for target in activity["targets"]}
            due = {
                key: target
                for key, target in targets.items()
                if key not in left_out and target["instance"] in self._copies
            }
            yield self._for_each(activity, due, f"{path}/{number}")

    def _for_each(self, activity: Activity, targets: dict[str, Target], path: str) -> Graph:
        def start(key: str) -> Task:
            copy = self._copies[targets[key]["instance"]]
            task = self._act(activity, targets[key], copy, f"{path}/{targets[key]['link']}")
            return self._turns[copy.id].passing(self._operation.workers.passing(task))

        return Graph(dict.fromkeys(targets, ()), start, keeps_going=True)

    def _act(self, activity: Activity, target: Target, copy: Copy, mark: str) -> Task:
        self.acted_on.add(copy.name)
        if self._action != RUN and not (copy.goal == self._operation.goal.number and copy.status == FAILED):
            self._lifecycle.begin(copy, self._action)
        try:
            if activity["kind"] == "call_operation":
                yield from self._caller.call(
                    copy, Stage(copy, target["link"], target["name"], target["operation"]), mark
                )
            elif record_of(copy)["marks"].get(mark) is not True:
                yield from self._change(activity, target, copy, mark)
                record_of(copy)["marks"][mark] = True
                self._ledger.save(copy)
        except StepFailure as failure:
            if self._action == RUN:
                self._ledger.note(copy, RUN, FAILED, failure.reason)
            else:
                self._ledger.set_copy(copy, self._action, FAILED, failure.reason)
            raise

    def _change(self, activity: Activity, target: Target, copy: Copy, mark: str) -> Task:
        if activity["kind"] == "set_state":
            if not target["link"]:
                set_state(self._ledger, copy, activity["argument"])
        elif activity["argument"] == DEPLOY:
            yield from self._lifecycle.bring_up(copy, self._incoming.get(copy.name, []), self._action)
            record_of(copy)["is_deployed"] |= self._action == RUN
        else:
            yield from self._lifecycle.take_down(copy, self._action, mark)

    @cached_property
    def _incoming(self) -> dict[str, list[Stage]]:
        return incoming_stages(self._copies.values())

    @cached_property
    def _sources(self) -> dict[str, Copy]:
        return {link["id"]: copy for copy in self._copies.values() for link in record_of(copy)["spec"]["links"]}

    def _has_begun(self, copy: Copy, path: str) -> bool:
        """What has run since may have changed the attributes that a condition was judged by."""
        intent = self._operation.effects.in_flight.get(copy.id)
        in_flight = intent.order.call["marks"] if intent and intent.order.call else []
        return any(mark.startswith(f"{path}/") for mark in (*record_of(copy)["marks"], *in_flight))

    def _holds(self, condition: Condition, copy: Copy) -> bool:
        from heat_like.template.tosca.actions.conditions import holds  # it loads all of TOSCA

        values = self._caller.values(copy)
        try:
            return holds(condition, lambda expression: values.evaluate(expression)[0])
        except TemplateError as error:
            raise self._operation.failure(copy, self._action, f"a condition: {error.problems[0].message}") from None


def run_task(operation: Operation) -> Task:
    """What a request has asked of the root stack."""
    ledger, run_id = operation.ledger, str(operation.goal.number)
    copies = current_nodes(operation, ledger.root)
    for copy in copies.values():  # the marks of earlier runs; a row that is not saved again keeps them harmlessly
        marks = record_of(copy)["marks"]
        for mark in [mark for mark in marks if (first := mark.partition("/")[0]).isdecimal() and first != run_id]:
            del marks[mark]
    yield from Runner(operation, RUN, run_id, copies).run(_program(operation, str(operation.goal.terms.program)))


def run_deploy_workflow(operation: Operation, stack: Stack, program: Program) -> Task:
    """Nodes that an earlier goal has deployed are left alone."""
    copies = {
        name: copy for name, copy in current_nodes(operation, stack).items() if not record_of(copy)["is_deployed"]
    }
    yield from Runner(operation, CREATE, DEPLOY, copies).run(program)
    lifecycle = Lifecycle(operation)
    for copy in copies.values():
        lifecycle.begin(copy, CREATE)
        lifecycle.finish(copy, CREATE)
    for copy in current_nodes(operation, stack).values():
        yield from operation.effects.wait(copy)


def run_undeploy_workflow(operation: Operation, stack: Stack, spared: Collection[str]) -> Task:
    """A node that the workflow does not act on is left for the usual order, so that none is orphaned."""
    nodes = current_nodes(operation, stack)
    if (digest := next(filter(None, (record_of(copy)["undeploy"] for copy in nodes.values())), None)) is None:
        return
    copies = {
        name: copy
        for name, copy in nodes.items()
        if copy.id not in spared and (record_of(copy)["state"] != INITIAL or record_of(copy)["is_leaving"])
    }
    for copy in copies.values():
        record_of(copy)["is_leaving"] = True
    runner = Runner(operation, DELETE, UNDEPLOY, copies)
    yield from runner.run(_program(operation, digest))
    for name, copy in nodes.items():
        record_of(copy)["undeploy"] = None
        set_state(operation.ledger, copy, DELETED if name in runner.acted_on else record_of(copy)["state"])


def current_nodes(operation: Operation, stack: Stack) -> dict[str, Copy]:
    """Without those that an unfinished undeploy has deleted."""
    current = (copies[0] for copies in operation.ledger.names(stack).values())
    return {copy.name: copy for copy in current if copy.details.node and copy.state != f"{DELETE}_{COMPLETE}"}


def _program(operation: Operation, digest: str) -> Program:
    program: Program = json.loads(operation.ledger.content(digest, operation.runtime.store))
    return program


def _verdict(name: str, before: list[str], steps: dict[str, StepSpec], ends: dict[str, int]) -> int:
    """A step runs after a failure that leads to it, or once all that lead to it on success have passed."""
    if not before or any(ends[other] == _FAILED and name in steps[other]["on_failure"] for other in before):
        return _PASSED
    awaited = [ends[other] for other in before if name in steps[other]["on_success"]]
    if _FAILED in awaited or _BLOCKED in awaited:
        return _BLOCKED
    return _PASSED if _PASSED in awaited else _IDLE
