"""What `validate` says of each of its files."""

from argparse import Namespace
from dataclasses import dataclass, field

from heat_like.plan.advice.tree import Advice, advise
from heat_like.settings import Limits
from heat_like.sources.checking import check_file
from heat_like.template.problems import Problem


@dataclass
class Verdict:
    """`imports` has the files that a TOSCA template brings in. One that has a topology `is_service`."""

    path: str
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    advice: Advice = field(default_factory=Advice)
    imports: frozenset[str] = frozenset()
    is_tosca: bool = False
    is_service: bool = False
    is_skipped: bool = False

    def passes(self, is_strict: bool) -> bool:
        return not (self.errors or (is_strict and self.warnings))


def judge(path: str, arguments: Namespace, limits: Limits) -> Verdict:
    """It keeps neither the plan nor the files, since there may be thousands of verdicts."""
    checked = check_file(path, arguments, limits)
    verdict = Verdict(path, checked.errors, checked.warnings, advise(checked.plan) if checked.plan else Advice())
    if checked.inputs and (template := checked.inputs.template).language == "tosca":
        verdict.imports, verdict.is_tosca = frozenset(checked.inputs.files), True
        verdict.is_service = "topology_template" in template.data
    return verdict


def add_advice(verdicts: list[Verdict]) -> None:
    """A nested template is not blamed for what one of the other files passes to it."""
    passed = {key for verdict in verdicts for key in verdict.advice.passed}
    for verdict in verdicts:
        verdict.warnings += verdict.advice.warnings(passed)
