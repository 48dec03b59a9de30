"""`tosca validate`, which needs no database."""

from argparse import Namespace
from typing import Any

from heat_like.cli.main import FAILURE
from heat_like.cli.terminal import tell
from heat_like.cli.tosca.console import say
from heat_like.cli.tosca.sources import gather_service, with_inputs
from heat_like.config import read_limits
from heat_like.plan.checking.check import check_tree
from heat_like.plan.request.inputs import read_inputs
from heat_like.plan.tree.stacks import Rules
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, Report, TemplateError, render_all
from heat_like.template.scope import Identity, Surroundings


def validate(arguments: Namespace) -> int:
    say("Validating TOSCA CSAR or service template...")
    limits, report = read_limits(arguments.config_file), Report(offline=True, values_optional=True)
    try:
        source = with_inputs(gather_service(arguments.template, limits, report), arguments.inputs, limits)
        if inputs := read_inputs(source, limits, report):
            plan = check_tree(inputs, Identity(), Surroundings(inputs.files, limits), Rules(), report)
            if arguments.executors and not report.errors and (topology := plan.blueprint.topology):
                _check_playbooks(topology.playbooks(inputs.files), report)
    except TemplateError as error:
        report.error(*error.problems)
    if report.warnings:
        tell(render_all(report.warnings, "warning"))
    if report.errors:
        tell(render_all(report.errors))
        return FAILURE
    say("Done.")
    return 0


def _check_playbooks(playbooks: list[tuple[Where, dict[str, Any]]], report: Report) -> None:
    from heat_like.resources.tosca.syntax import check_playbooks

    faults = check_playbooks([operation for _, operation in playbooks])
    report.error(*(Problem(fault, where) for (where, _), fault in zip(playbooks, faults, strict=True) if fault))
