"""The commands that need no database."""

import inspect
from argparse import Namespace

from heat_like import plugins
from heat_like.cli import formats
from heat_like.cli.gather import gather
from heat_like.cli.main import FAILURE
from heat_like.cli.terminal import report_error, tell
from heat_like.config import read_settings
from heat_like.errors import HeatLikeError
from heat_like.plan.check import check_tree
from heat_like.plan.inputs import read_inputs
from heat_like.plan.stacks import StackPlan
from heat_like.settings import Limits
from heat_like.template.problems import Report, TemplateError, render_all
from heat_like.template.rendering import render
from heat_like.template.scope import Identity, Surroundings
from heat_like.template.template import Template, version_class


def validate(arguments: Namespace) -> int:
    limits, status = read_settings(arguments.config_file).limits, 0
    for path in arguments.templates:
        if _check(path, arguments, limits):
            print(f"{path}: valid", flush=True)
        else:
            status = FAILURE
    return status


def resolve(arguments: Namespace) -> int:
    if (plan := _check(arguments.template, arguments, read_settings(arguments.config_file).limits)) is None:
        return FAILURE
    formats.print_data(render(plan.blueprint), arguments.format)
    return 0


def list_versions(arguments: Namespace) -> int:
    rows: dict[str, dict[str, str]] = {}
    status = 0
    for name in sorted(plugins.TEMPLATES.names):
        try:
            version = plugins.TEMPLATES.load(name, Template)
        except plugins.PluginError as error:
            report_error(error)
            status = FAILURE
            continue
        own_name = f"{version.version_key}.{version.version}"
        row = rows.setdefault(own_name, {"Version": own_name, "Type": version.language, "Aliases": ""})
        if name != own_name:
            row["Aliases"] = ", ".join(filter(None, [row["Aliases"], name]))
    formats.print_list(["Version", "Type", "Aliases"], list(rows.values()), arguments)
    return status


def list_functions(arguments: Namespace) -> None:
    version = version_class(arguments.version)
    registry = version.all_functions()
    for name in sorted(plugins.FUNCTIONS.names & registry.refused.keys()):
        tell(f"warning: {registry.refused[name]}")
    functions = {**version.condition_functions, **registry} if arguments.with_conditions else registry
    rows = [
        {"Functions": name, "Description": inspect.cleandoc(function.__doc__ or "").partition("\n")[0]}
        for name, function in sorted(functions.items())
    ]
    formats.print_list(["Functions", "Description"], rows, arguments)


def _check(path: str, arguments: Namespace, limits: Limits) -> StackPlan | None:
    """Tell of every problem. Gives the plan if the template is valid."""
    report, plan = Report(offline=True, values_optional=True), None
    try:
        if inputs := read_inputs(gather(path, arguments, limits, report), limits, report):
            plan = check_tree(inputs, Identity(), Surroundings(inputs.files, limits), True, report)
    except TemplateError as error:
        report.error(*error.problems)
    except HeatLikeError as error:
        report_error(error)
    if arguments.strict:
        report.error(*report.warnings)
    elif report.warnings:
        tell(render_all(report.warnings, "warning"))
    if report.errors:
        tell(render_all(report.errors))
    return None if report.errors else plan
