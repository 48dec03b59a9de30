"""The plan of a create or an update: a forecast, with the root stack's own differences and what to warn of."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from heat_like.engine import messages
from heat_like.engine.forecasts.forecaster import Forecaster
from heat_like.engine.forecasts.foresight import Foresight
from heat_like.engine.forecasts.resource_changes import field_change, resource_changes
from heat_like.engine.stacks.runtime import Runtime, StackView
from heat_like.errors import HeatLikeError
from heat_like.plan.choices.differences import Difference, differences
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import COMPLETE, FAILED, IN_PROGRESS, UPDATE, Stack
from heat_like.resources.nested import Answer
from heat_like.secrecy import MASK, Secrecy, scrubbed
from heat_like.template.blueprint import check_outputs, fold_output
from heat_like.template.evaluator.evaluation import resolve
from heat_like.template.problems import Problem, Report, TemplateError

_OPTIONS = ("tags", "timeout_mins", "disable_rollback")
_MOST_NAMED = 20
_NOTHING: Answer = (None, False)


def plan_of(
    runtime: Runtime, plan: StackPlan, asked: Stack, options: messages.StackOptions, is_new: bool
) -> messages.Plan:
    """`asked` is the root stack with the request's options."""
    root, forecaster, faults = runtime.tree.root, _forecaster(runtime, options), list[Problem]()
    planned, new = forecaster.forecast(None if is_new else root, plan, [])
    old, resources = None if is_new else runtime.view(root), resource_changes(planned)
    found = [*_of_stack(old, new, asked), *_of_parameters(old, new), *_of_outputs(old, new, faults)]
    own, notes = [field_change(difference) for difference in found], _warnings(faults, plan) if faults else []
    if forecaster.newly_hidden:
        for field in (*own, *(field for change in resources for field in change["differences"])):
            _mask_if_it_shows(field, forecaster.newly_hidden)
    if old and root.status == IN_PROGRESS:
        notes.append(f"The stack is {root.state}, so this plan starts from how far that has got.")
    if old and not (resources or own) and _texts_differ(runtime, plan):
        notes.append("The template or its files differ from the stored ones, so an update would still store them.")
    return {"stack_name": root.name, "is_new": is_new, "resources": resources, "differences": own, "notes": notes}


def refuse_destruction(runtime: Runtime, plan: StackPlan, options: messages.StackOptions) -> None:
    """What is not certain yet is left to the steps, which refuse it too."""
    planned, _ = _forecaster(runtime, options).forecast(runtime.tree.root, plan, [])
    if refused := [one for one in resource_changes(planned) if one["is_certain"] and messages.destroys(one)]:
        named = [f"{one['action']} {'/'.join(one['path'])}" for one in refused[:_MOST_NAMED]]
        more = f", and {len(refused) - len(named)} more" if len(refused) > len(named) else ""
        message = f"--no-replace refuses this update, which would {', '.join(named)}{more}"
        raise HeatLikeError(message, "ResourceActionRestricted")


def _forecaster(runtime: Runtime, options: messages.StackOptions) -> Forecaster:
    converges, keeps_nodes = options.get("converge", False), options.get("keeps_nodes", False)
    return Forecaster(runtime, converges, keeps_nodes=keeps_nodes, looks_through=True)


def _of_stack(old: StackView | None, new: Foresight, asked: Stack) -> Iterator[Difference]:
    """A stack that has failed needs its update even if no resource does."""
    if old is None:
        return
    if old.stack.status == FAILED:
        yield Difference(("status",), old.stack.state, f"{UPDATE}_{COMPLETE}")
    yield from differences(("description",), old.stack.description, new.scope.template.description, False)
    for name in _OPTIONS:
        yield from differences((name,), getattr(old.stack, name), getattr(asked, name), False)


def _of_parameters(old: StackView | None, new: Foresight) -> Iterator[Difference]:
    before, after = old.stack.definition if old else None, new.scope.bindings
    hidden: Secrecy = dict.fromkeys([*after.hidden, *(before.hidden if before else ())], True)
    was, values = (
        {name: value for name, value in side.items() if value is not None}
        for side in (before.parameters if before else {}, after.parameters)
    )
    return differences(("parameters",), was, values, hidden or False)


def _of_outputs(old: StackView | None, new: Foresight, faults: list[Problem]) -> Iterator[Difference]:
    """One that cannot be evaluated is null, as the stack shows it, and fails no update."""
    before, after = old.output_names() if old else (), new.scope.definitions.outputs
    for name in dict.fromkeys([*after, *before]):
        was = was_exported = value = exported = _NOTHING
        if old and name in before:
            with suppress(TemplateError):
                was_exported = _export_name(old, name)
                was = old.output(name)
        if name in after:
            try:
                exported = _export_name(new, name)
                value = new.output(name)
            except TemplateError as error:
                faults += error.problems
        yield from differences(("outputs", name), was[0], value[0], was[1] or value[1])
        yield from differences(("exports", name), was_exported[0], exported[0], was_exported[1] or exported[1])


def _export_name(stack: StackView | Foresight, output: str) -> Answer:
    definition = stack.scope.definitions.outputs[output]
    if definition.export is None or (tree := fold_output(definition, stack.scope).export) is None:
        return _NOTHING
    name, secrecy = resolve(tree, stack.scope, stack)
    return name, bool(secrecy)


def _warnings(faults: list[Problem], plan: StackPlan) -> list[str]:
    """Of the outputs' faults, those that take a resource's value to see. The request's check warns of the others."""
    check_outputs(plan.blueprint, report := Report())
    known = {warning.where.path[:2] for warning in report.warnings if warning.where}
    return [fault.render("warning") for fault in faults if not fault.where or fault.where.path[:2] not in known]


def _mask_if_it_shows(field: messages.FieldChange, secrets: list[Any]) -> None:
    """Rows that were stored while a parameter was open do not say which of their values came from it."""
    text = json.dumps([side for side in (field["old"], field["new"]) if side is not None])
    if scrubbed(text, secrets, True) != text:
        field["old"], field["new"] = (None if side is None else MASK for side in (field["old"], field["new"]))


def _texts_differ(runtime: Runtime, plan: StackPlan) -> bool:
    """Files count by their content alone, so that another checkout of the same files is no change."""
    if runtime.store.vault.digest(plan.scope.template.text) != runtime.tree.root.definition.template:
        return True
    return set(plan.site.surroundings.files.values()) != set(runtime.surroundings.files.values())
