"""What the evaluator and the engine find in place of the world while a simulation runs."""

import re
from typing import Any

from heat_like import entry_points
from heat_like.engine.simulation import built_ins
from heat_like.engine.simulation.built_ins import BuiltIn
from heat_like.engine.simulation.functions import call_with_placeholders
from heat_like.engine.simulation.stand_ins import Absent, Missing, StandIn
from heat_like.engine.simulation.unread import Including
from heat_like.engine.stacks.tree import Tree
from heat_like.resources.builtin.configs import MultipartMime
from heat_like.resources.builtin.deployment_groups import SoftwareDeploymentGroup
from heat_like.resources.builtin.deployments import SoftwareDeployment
from heat_like.resources.builtin.scaling import AutoScalingGroup
from heat_like.resources.builtin.waiting import Delay, TestResource
from heat_like.resources.contract import ResourceType, Step
from heat_like.resources.installed import TOSCA_NODE, installed_type, type_names
from heat_like.resources.nested import IncludingType, NestedType
from heat_like.template.evaluator.evaluation import Evaluation
from heat_like.template.evaluator.function import Function
from heat_like.template.evaluator.placeholders import percent_code, placeholder
from heat_like.template.inputs.cloud import AMAZON
from heat_like.template.problems import Problem, Report

_MISSING = "a type that is not installed"
_BUILT_IN = "heat_like.resources.builtin."
_SPECIAL: dict[type, type[StandIn]] = {
    Delay: Absent,
    TestResource: built_ins.InstantTestResource,
    SoftwareDeployment: built_ins.Deployment,
    SoftwareDeploymentGroup: built_ins.DeploymentGroup,
    AutoScalingGroup: built_ins.ScalingGroup,
    MultipartMime: built_ins.Mime,
    IncludingType: Including,
}


def id_for(tree: Tree, stack_id: str, name: str) -> str:
    """A resource's id is its path, so it stays the same when others are added."""
    return placeholder("/".join(re.sub("[%()/]", percent_code, part) for part in tree.path(stack_id, name)))


class World:
    """It implements `heat_like.template.evaluator.simulating.Simulation`."""

    # Set before anything runs.
    tree: Tree

    def __init__(self, provider: str) -> None:
        self.report = Report(offline=True)
        self._provider, self._stand_ins = provider, dict[str, ResourceType]()

    def call(self, function: Function, arguments: Any, evaluation: Evaluation) -> Any:
        return call_with_placeholders(function, arguments, evaluation)

    def warn(self, problem: Problem) -> None:
        self.report.warn(problem)

    def stand_in_name(self, missing_type: str) -> str | None:
        return None if any(_is_slip(missing_type.lower(), name.lower()) for name in type_names()) else _MISSING

    def stand_in(self, type_name: str) -> ResourceType:
        if type_name not in self._stand_ins:
            real = Missing() if type_name == _MISSING else installed_type(type_name)
            if real.connector == AMAZON != self._provider:
                message = f"{type_name} needs the provider {AMAZON}, and this stack's is {self._provider}"
                raise entry_points.PluginError(f"{message}: give --provider {AMAZON}")
            self._stand_ins[type_name] = real if type_name == TOSCA_NODE else self._derived(type(real))
        return self._stand_ins[type_name]

    def _derived(self, real: type[ResourceType]) -> ResourceType:
        """Whatever a plug-in says of its effects, none of its actions is called."""
        base: type[StandIn] = BuiltIn if issubclass(real, NestedType) else Absent
        if real.__module__.startswith(_BUILT_IN):
            base = next((_SPECIAL[kind] for kind in real.__mro__ if kind in _SPECIAL), BuiltIn)
        is_plug_in = not real.__module__.startswith("heat_like.")
        stand_in: StandIn = type(real.__name__, (base, real), {"is_plug_in": is_plug_in})()
        stand_in.id_of = self._id_of
        return stand_in

    def _id_of(self, step: Step) -> str:
        return id_for(self.tree, step.stack_id, step.name)


def _is_slip(typed: str, name: str) -> bool:
    """Whether they differ by one character at most, or by two that have changed places."""
    start = next((at for at, (one, other) in enumerate(zip(typed, name, strict=False)) if one != other), None)
    if start is None:
        return abs(len(typed) - len(name)) <= 1
    typed, name = typed[start:], name[start:]
    return name in (typed[1:], typed[1::-1] + typed[2:]) or name[1:] in (typed, typed[1:])
