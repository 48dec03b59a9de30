"""Runs one operation of a node or a relationship: its inputs are evaluated as it starts."""

from contextlib import suppress
from typing import Any, NamedTuple

from heat_like.engine.runs.operation import Operation
from heat_like.engine.runs.walk import Task
from heat_like.engine.topology.progress import record_of, set_state
from heat_like.engine.topology.values import NodeValues
from heat_like.errors import HeatLikeError
from heat_like.records import CREATE, DELETE, IN_PROGRESS, UPDATE, Call, Copy
from heat_like.secrecy import Secrecy
from heat_like.template.loading.source import Source, Where
from heat_like.template.problems import TemplateError
from heat_like.template.tosca.compiled.specs import ADDRESS, ATTRIBUTES, ERROR, SCRIPT, Expression, OperationSpec

# The state of a node during an operation, and after it.
STATES_OF = {
    "Standard.create": ("creating", "created"),
    "Standard.configure": ("configuring", "configured"),
    "Standard.start": ("starting", "started"),
    "Standard.stop": ("stopping", "configured"),
    "Standard.delete": ("deleting", "deleted"),
}


class Stage(NamedTuple):
    """An operation of `owner`, or of its relationship `link`. Without a `spec`, it only moves the state."""

    owner: Copy
    link: str
    name: str
    spec: OperationSpec | None

    @property
    def mark(self) -> str:
        return f"{self.link} {self.name}" if self.link else self.name


def own_stage(copy: Copy, name: str) -> Stage:
    return Stage(copy, "", name, record_of(copy)["spec"]["operations"].get(name))


def link_stages(copy: Copy, *names: str) -> list[Stage]:
    """Those that have an implementation, for each relationship of which the node is the source."""
    return [
        Stage(copy, link["id"], name, link["operations"][name])
        for link in record_of(copy)["spec"]["links"]
        for name in (f"Configure.{short}" for short in names)
        if name in link["operations"]
    ]


class Caller:
    """`action` is that of the events. `notes_ends` is for where no event of the node need follow an operation."""

    def __init__(self, operation: Operation, action: str, *, notes_ends: bool = False) -> None:
        self._operation, self._ledger, self._action = operation, operation.ledger, action
        self._notes_ends = notes_ends

    def call(self, copy: Copy, stage: Stage, mark: str, *, is_last: bool = True) -> Task:
        """Run a stage as a step of `copy`, unless `mark` says that it has run. The state moves on if it `is_last`."""
        operation, goal = self._operation, self._operation.goal.number
        yield from operation.effects.wait(copy)  # it may be this very stage, from a run that was killed
        if (how := record_of(stage.owner)["marks"].get(mark)) is True:
            return
        during, after = STATES_OF.get(stage.mark, (None, None))
        after = after if is_last else None
        label = f"{stage.name} on {stage.link or record_of(copy)['spec']['id']}"
        if stage.spec is None:
            record_of(stage.owner)["marks"][mark] = True
            if state := after or during:
                set_state(self._ledger, copy, state)
            return
        if how and how[0] == goal:
            error = how[1]
        else:
            if during:
                set_state(self._ledger, copy, during)
            marks = [mark, stage.mark] if self._action == CREATE else [mark]
            call: Call = {
                "owner": stage.owner.id,
                "link": stage.link,
                "name": stage.name,
                "label": label,
                "action": self._action,
                "goal": goal,
                "marks": marks,
                "state": after,
                "outputs": stage.spec["outputs"],
            }
            error = self._start(copy, stage.spec, call) or (yield from operation.effects.wait(copy))
        if error is not None:
            if during or self._action in (CREATE, DELETE):
                set_state(self._ledger, copy, ERROR)
            raise operation.failure(copy, self._action, f"{label}: {error}", self._where(stage.spec))
        if self._notes_ends:
            self._ledger.note(copy, self._action, IN_PROGRESS, f"Finished {label}")

    def values(self, copy: Copy) -> NodeValues:
        return NodeValues(
            self._ledger, self._ledger.stacks[copy.stack_id], self._operation.runtime.settings.limits, own=copy
        )

    def _start(self, copy: Copy, spec: OperationSpec, call: Call) -> str | None:
        """Gives the error, if it cannot start."""
        runtime, values = self._operation.runtime, self.values(copy)
        wanted: dict[str, Expression] = {f'the input "{name}"': value for name, value in spec["inputs"].items()}
        wanted |= {f"the address of {host}": ["read", host, "", ATTRIBUTES, ADDRESS] for host in spec["hosts"]}
        answers = []
        for what, expression in wanted.items():
            try:
                answers.append(values.evaluate(expression))
            except TemplateError as error:
                return f"{what}: {error.problems[0].message}"
        inputs = dict(zip(spec["inputs"], answers, strict=False))
        address, is_hidden = next(
            (found for found in answers[len(inputs) :] if found[0] not in (None, "")), (None, False)
        )
        properties: dict[str, Any] = {
            "kind": spec["kind"],
            "primary": spec["primary"],
            "files": {name: self._ledger.content(digest, runtime.store) for name, digest in spec["files"].items()},
            "inputs": {
                name: value for name, (value, _) in inputs.items() if value is not None or spec["kind"] != SCRIPT
            },
            "address": address and str(address),
            "timeout": spec["timeout"],
            "outputs": spec["wanted"],
            "placements": spec["placements"],
            "keeps_log": runtime.settings.tosca.log_output,
        }
        hidden: Secrecy = {name: True for name, (_, is_secret) in inputs.items() if is_secret}
        secrecy: Secrecy = {name: part for name, part in (("inputs", hidden), ("address", is_hidden)) if part}
        self._ledger.note(copy, self._action, IN_PROGRESS, f"Running {call['label']}")
        action = self._action if self._action in (CREATE, DELETE) else UPDATE
        self._operation.effects.start_call(copy, action, properties, secrecy or False, call)
        return None

    def _where(self, spec: OperationSpec) -> Where | None:
        """Nothing, if the stack no longer has that file."""
        name, *path = spec["where"]
        with suppress(KeyError, HeatLikeError):
            inputs = self._operation.runtime.inputs
            text = inputs.template.text if name == inputs.template.name else inputs.files[name]
            return Where(Source(name, text, well_formed=True), tuple(path))
        return None
