"""Requests that only a TOSCA stack takes."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from heat_like.db.writer import Writer
from heat_like.engine.messages import Accepted, Context
from heat_like.engine.renaming.nodes import rename_in_program
from heat_like.engine.requests.checking import Checker
from heat_like.engine.requests.goals import Goals, find_root, require_idle
from heat_like.engine.runs.ledger import Ledger, stack_event
from heat_like.engine.topology.progress import revise
from heat_like.errors import HeatLikeError
from heat_like.plan.request.inputs import StackSource
from heat_like.records import IN_PROGRESS, RUN, Stack, Terms
from heat_like.template.loading.files import Files
from heat_like.template.problems import Report
from heat_like.template.tosca.compiled.specs import UNDEPLOY, Task

if TYPE_CHECKING:
    from heat_like.template.tosca.topology import Topology


class TopologyRequests:
    """A `source` is laid over what the stack has, and is not stored as its definition."""

    def __init__(self, goals: Goals) -> None:
        self._goals, self._store, self._checker = goals, goals.store, Checker(goals.store, goals.settings)

    def run(self, context: Context, name_or_id: str, task: Task, source: StackSource) -> Accepted:
        stack, topology, files = self._open(context, name_or_id, source)
        ledger = Ledger(stack, self._store.vault.digest)
        program = topology.program(task, lambda key: ledger.add_content(files[key]))
        rename_in_program(program, stack.definition.renamed)
        terms = Terms(program=ledger.add_content(json.dumps(program)))

        def change(rows: Writer) -> Accepted:
            latest = find_root(rows, stack.project, stack.id)
            require_idle(rows, latest)
            ledger.write(rows)
            goal, marker = self._goals.set(rows, latest, RUN, terms)
            rows.add_events([stack_event(latest, RUN, IN_PROGRESS, f"Running {program['name']}")])
            return self._goals.accepted(rows, latest, goal, marker)

        return self._goals.commit(context, change)

    def revise(self, context: Context, name_or_id: str, source: StackSource) -> None:
        stack, topology, files = self._open(context, name_or_id, source)
        ledger = Ledger(stack, self._store.vault.digest)

        def file_id(key: str) -> str:
            return ledger.add_content(files[key])

        specs, program = topology.specs(file_id), topology.workflow(UNDEPLOY, file_id)
        undeploy = ledger.add_content(json.dumps(program)) if program else None

        def change(rows: Writer) -> None:
            goal = rows.goal(stack.id)
            ledger.load(rows)
            for name, (copy, *_) in ledger.names(stack).items():
                if (record := copy.details.node) and name in specs:
                    revise(record, specs[name])
                    record["undeploy"] = undeploy
                    ledger.save(copy)
            ledger.write(rows)
            if goal.is_pending:  # its owner must read the rows again
                goal.fence += 1
                rows.update([goal])

        self._goals.commit(context, change)

    def _open(self, context: Context, name_or_id: str, source: StackSource) -> tuple[Stack, Topology, Files]:
        with self._store.read() as rows:
            stack = find_root(rows, context["project"], name_or_id)
        inputs, plan = self._checker.check(context, stack, source, {"existing": True}, Report())
        if plan.blueprint.topology is None:
            raise HeatLikeError(f"{stack.name} is not a TOSCA stack", "NotSupported")
        return stack, plan.blueprint.topology, inputs.files
