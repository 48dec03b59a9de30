"""What a simulation tells. It is the same from run to run, and holds no hidden value."""

import re
from typing import Any, TypedDict

from heat_like.engine.simulation.order import Taken
from heat_like.engine.stacks.runtime import StackView
from heat_like.engine.stacks.tree import Tree
from heat_like.records import COMPLETE, CREATE
from heat_like.secrecy import MASK
from heat_like.template.problems import TemplateError

OPERATION = "operation"


class SimulatedStep(TypedDict):
    """A resource, or an operation of a TOSCA node. `name` is its path, and `waited_for` has those of others.

    Steps of one `wave` can run together. One with steps inside it lasts until `last_wave`.
    """

    name: str
    type: str
    status: str
    wave: int
    last_wave: int
    waited_for: list[str]


class Simulated(TypedDict):
    """An output that cannot be evaluated is null, and has its cause in `output_errors`."""

    stack_name: str
    stack_status: str
    stack_status_reason: str
    steps: list[SimulatedStep]
    outputs: dict[str, Any]
    output_errors: dict[str, str]


def result_of(tree: Tree, taken: list[Taken], view: StackView) -> Simulated:
    names, root = {step: _name(step, tree) for step in taken}, tree.root
    ordered = sorted(taken, key=lambda step: (step.wave, _with_numbers(names[step])))
    places = {step: place for place, step in enumerate(ordered)}
    steps: list[SimulatedStep] = [
        {
            "name": names[step],
            "type": OPERATION if step.operation else step.copy.type_name,
            "status": f"{CREATE}_{COMPLETE}" if step.operation else step.copy.state,
            "wave": step.wave,
            "last_wave": step.last_wave,
            "waited_for": [names[other] for other in sorted(step.waited_for, key=places.__getitem__)],
        }
        for step in ordered
    ]
    outputs, errors = {}, {}
    for name in view.output_names() if root.status == COMPLETE else ():
        try:
            value, is_hidden = view.output(name)
            outputs[name] = MASK if is_hidden else value
        except TemplateError as error:
            outputs[name], errors[name] = None, error.problems[0].brief()
    return {
        "stack_name": root.name,
        "stack_status": root.state,
        "stack_status_reason": root.reason,
        "steps": steps,
        "outputs": outputs,
        "output_errors": errors,
    }


def _name(step: Taken, tree: Tree) -> str:
    call = step.operation.order.call if step.operation else None
    inside = [call["link"], call["name"]] if call else []
    return "/".join([*tree.path(step.copy.stack_id, step.copy.name), *filter(None, inside)])


def _with_numbers(name: str) -> list[list[str]]:
    """So that the member 10 comes after 9, and what is inside a step right after it."""
    return [
        [piece.zfill(12) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", part)]
        for part in name.split("/")
    ]
