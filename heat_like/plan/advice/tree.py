"""Gathers the advice on all templates of a checked tree."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from heat_like.plan.advice.parameters import unused_parameters
from heat_like.plan.advice.written import maps_in
from heat_like.plan.request.gathering import is_remote, named_files
from heat_like.plan.tree.stacks import StackPlan
from heat_like.template.evaluator.function import BadValue
from heat_like.template.loading import files
from heat_like.template.problems import MOST_KEPT, LimitExceeded, Problem
from heat_like.template.scope import Scope

# The name of a template's file, and that of one of its parameters.
ParameterKey = tuple[str, str]


@dataclass
class Advice:
    """A template must accept what a parent has `passed` to it, whether or not it has a use for that."""

    unused: dict[ParameterKey, Problem] = field(default_factory=dict)
    needless: list[Problem] = field(default_factory=list)
    passed: set[ParameterKey] = field(default_factory=set)

    def warnings(self, passed_in_other_trees: Collection[ParameterKey] = ()) -> list[Problem]:
        unused = (self.unused[key] for key in self.unused if not (key in self.passed or key in passed_in_other_trees))
        return [*islice(unused, MOST_KEPT), *self.needless[:MOST_KEPT]]


def advise(root: StackPlan) -> Advice:
    """The plan may have errors. A file from the web gets no advice unless it is the root: it is another's to change."""
    try:
        advice = _look_at_tree(root)
    except LimitExceeded:  # with a part of the tree unseen, any advice could be wrong
        return Advice()

    def is_own(problem: Problem) -> bool:
        assert problem.where is not None
        return (file := problem.where.source.name) == root.scope.template.name or not is_remote(file)

    unused = {key: problem for key, problem in advice.unused.items() if is_own(problem)}
    return Advice(unused, list(filter(is_own, advice.needless)), advice.passed)


def _look_at_tree(root: StackPlan) -> Advice:
    advice, plans, seen = Advice(), [root], set[str]()
    for plan in plans:
        plans += plan.nested.values()
        for name in plan.given:
            if parameter := plan.scope.declared.get(name):
                advice.passed.add((parameter.where.source.name, name))
        # A group has the scope of the stack that holds it, so it is passed over too.
        if (file := plan.scope.template.name) not in seen:
            seen.add(file)
            advice.passed.update(_passed_with_other_values(plan))
            _look_at(plan.scope, advice)
    return advice


def _look_at(scope: Scope, advice: Advice) -> None:
    definitions = scope.definitions
    if topology := definitions.topology or definitions.translated_from:
        from heat_like.plan.advice.topologies import needless_requirements, unused_inputs

        noun, unused = "input", unused_inputs(topology)
        advice.needless += needless_requirements(topology)
    else:
        noun, unused = "parameter", unused_parameters(scope.template)
        if any(resource.depends_on for resource in definitions.resources.values()):
            from heat_like.plan.advice.dependencies import needless_dependencies

            advice.needless += needless_dependencies(scope)
    for name, where in unused:
        problem = Problem(f'the {noun} "{name}" is never used', where, on_key=True, rule="unused-parameter")
        advice.unused[where.source.name, name] = problem


def _passed_with_other_values(plan: StackPlan) -> Iterator[ParameterKey]:
    """A condition can drop a property, or a whole resource. So any key in a resource counts for the files it names."""
    template, known = plan.scope.template, plan.site.surroundings.files
    resources, where = template.data.get(template.resources_section), template.top.at(template.resources_section)
    for name, snippet in resources.items() if known and isinstance(resources, dict) else ():
        named = set[str]()
        for _, target, _ in named_files(snippet, where.at(name)):
            with suppress(BadValue):
                file = files.find(known, template.name, plan.registry.resolve(target, name)[0])
                named.update([file] if file and file.endswith(files.TEMPLATE_SUFFIXES) else [])
        keys = {key for found in maps_in(snippet) for key in found} if named else set()
        yield from ((file, key) for file in named for key in keys)
