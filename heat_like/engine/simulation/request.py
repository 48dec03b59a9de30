"""Checks a request to simulate, as a create is checked, and runs it."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from heat_like.db.memory import open_in_memory
from heat_like.db.store import Store
from heat_like.engine.messages import Context, StackOptions
from heat_like.engine.requests.checking import apply_options, new_stack
from heat_like.engine.runs.conclusion import deadline_for
from heat_like.engine.simulation.cloud import simulated_surroundings
from heat_like.engine.simulation.result import Simulated, SimulatedStep, result_of
from heat_like.engine.simulation.run import SimulatedRun
from heat_like.engine.simulation.unread import EMPTY_TEMPLATE
from heat_like.engine.simulation.world import World
from heat_like.engine.stacks import stored_inputs
from heat_like.plan.checking.check import check_tree
from heat_like.plan.request.inputs import Inputs, StackSource, read_inputs
from heat_like.plan.request.providers import access_after, check_provider
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import CREATE, Definition, Goal, Stack
from heat_like.settings import PROVIDERS, Settings
from heat_like.template.evaluator.placeholders import placeholder
from heat_like.template.evaluator.simulating import simulating
from heat_like.template.problems import Problem, Report

__all__ = ["Simulated", "SimulatedStep", "simulate"]

# Functions take longer with placeholders: yaql may run twice.
_SLOWER = 3


class _Checked(NamedTuple):
    root: Stack
    world: World
    plan: StackPlan


def simulate(
    name: str, source: StackSource, options: StackOptions, settings: Settings, warn: Callable[[list[Problem]], None]
) -> Simulated:
    """Raises if a create would be refused. Whatever store or broker the settings name, none is used."""
    limits = replace(settings.limits, max_evaluation_time=settings.limits.max_evaluation_time * _SLOWER)
    settings = replace(settings, service=replace(settings.service, allow_local_types=True), limits=limits)
    context: Context = {"project": settings.service.default_project, "user": "", "reaches_all": False, "type_rules": {}}
    apply_options(root := new_stack(context, name), options)
    root.id = root.root_id = placeholder(f"stack({name})")
    inputs = read_inputs(source | {"files": source.get("files", {}) | EMPTY_TEMPLATE}, limits, first := Report())
    first.raise_errors()
    assert inputs is not None
    with closing(open_in_memory()) as store:
        checked = _check_for_provider(root, inputs, source, store, settings)
        try:
            checked.world.report.raise_errors()
            with simulating(checked.world):
                return _run(checked, inputs, store, settings)
        finally:
            warn([*first.warnings, *checked.world.report.warnings])


def _check_for_provider(root: Stack, inputs: Inputs, source: StackSource, store: Store, settings: Settings) -> _Checked:
    """With no provider named, AWS's types may follow the schemas of either, as in validation."""
    if (access := access_after(None, source)) is not None:
        access = {"public_key": placeholder("public_key()")} | access

    def check(provider: str) -> _Checked:
        check_provider(provider)
        own, world = replace(root, definition=Definition(provider=provider, ssh_access=access)), World(provider)
        with simulating(world):
            surroundings = simulated_surroundings(own, inputs.files, store, settings)
            rules = stored_inputs.rules_of({}, provider, settings)
            plan = check_tree(inputs, stored_inputs.identity_of(own), surroundings, rules, world.report)
        return _Checked(own, world, plan)

    usual = check(provider := source.get("provider") or settings.service.default_provider)
    if source.get("provider") or not usual.world.report.errors:
        return usual
    other = check(guess := next(name for name in PROVIDERS if name != provider))
    if len(other.world.report.errors) >= len(usual.world.report.errors):
        return usual
    other.world.warn(Problem(f"it is simulated for the provider {guess}: a real create needs --provider {guess}"))
    return other


def _run(checked: _Checked, inputs: Inputs, store: Store, settings: Settings) -> Simulated:
    root, given = checked.root, checked.root.definition
    definition, texts = stored_inputs.pack(inputs, checked.plan.scope, store)
    root.definition = replace(definition, provider=given.provider, ssh_access=given.ssh_access)
    goal = Goal(root.id, CREATE, deadline_for(root, CREATE, settings))
    with store.write() as rows:
        rows.add_contents(root.id, texts)
        rows.insert([root])
        rows.insert([goal])
    with closing(SimulatedRun(root, goal, store, settings)) as run:
        checked.world.tree = run.tree
        view = run.finish()
        return result_of(run.tree, run.tracer.steps, view)
