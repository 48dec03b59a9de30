"""The command that holds a template's needs against a server's versions."""

from argparse import Namespace
from contextlib import ExitStack
from typing import Any

from heat_like.cli import formats
from heat_like.cli.flags.values import names_a_server
from heat_like.cli.main import FAILURE
from heat_like.cli.session import connect
from heat_like.cli.terminal import printable, tell
from heat_like.config import read_limits
from heat_like.plan.request.inputs import read_inputs
from heat_like.plan.versions import catalog
from heat_like.plan.versions.reach import reachable_templates
from heat_like.sources.gather import gather
from heat_like.sources.names import as_typed
from heat_like.template.problems import Report, render_all
from heat_like.template.versioning import negotiation
from heat_like.template.versioning.lineage import full_name
from heat_like.template.versioning.need import Need

_MOST_LINES = 10

_Summary = dict[str, Any]


def negotiate(arguments: Namespace) -> int:
    limits, report = read_limits(arguments.config_file), Report(offline=True, values_optional=True)
    inputs = read_inputs(gather(arguments.template, arguments, limits, report), limits, report)
    templates = reachable_templates(inputs, limits, report) if inputs else []
    report.raise_errors()
    if report.warnings:
        tell(render_all(report.warnings, "warning"))
    with ExitStack() as stack:
        server = stack.enter_context(connect(arguments)).client if names_a_server(arguments) else catalog
        offer = negotiation.Offer(
            server.list_template_versions(),
            lambda version: {row.get("functions", "") for row in server.list_template_functions(version, True)},
        )
        summaries = [_summary(negotiation.negotiate(template, offer, limits)) for template in templates]
    can_run = all(summary["runs_with"] for summary in summaries)
    if arguments.format == "json":
        as_written = all(summary["runs_with"] == summary["declared"] for summary in summaries)
        formats.print_data({"can_run": can_run, "as_written": as_written, "templates": summaries}, "json")
    else:
        print(printable("\n".join(line for summary in summaries for line in _lines(summary))))
    return 0 if can_run else FAILURE


def _summary(result: negotiation.Negotiation) -> _Summary:
    return {
        "file": as_typed(result.template.name),
        "declared": full_name(type(result.template)),
        "oldest": full_name(result.oldest),
        "needed_by": _places(result.needed_by),
        "latest": result.latest and full_name(result.latest),
        "capped_by": _places(result.capped_by),
        "server_newest": result.server_newest,
        "runs_with": result.chosen and full_name(result.chosen),
        "obstacles": _places(result.obstacles),
    }


def _places(needs: list[Need]) -> list[dict[str, Any]]:
    found = {((need.span or need.where.source.locate(need.where.path, True)).line + 1, need.what) for need in needs}
    return [{"line": line, "what": what} for line, what in sorted(found)]


def _lines(summary: _Summary) -> list[str]:
    key = summary["declared"].partition(".")[0]

    def named(field: str) -> str:
        its_key, _, version = summary[field].partition(".")
        return str(version) if its_key == key else f"{its_key} {version}"

    def reasons(field: str) -> list[str]:
        shown = [f"    {summary['file']}:{place['line']}: {place['what']}" for place in summary[field][:_MOST_LINES]]
        return [*shown, f"    and {left} more"] if (left := len(summary[field]) - _MOST_LINES) > 0 else shown

    lines = [f"{summary['file']}: {key} {named('declared')}", f"  needs at least {named('oldest')}"]
    lines += reasons("needed_by")
    if summary["latest"]:
        lines += [f"  allows at most {named('latest')}", *reasons("capped_by")]
    if not summary["server_newest"]:
        return [*lines, "  it cannot run: the server has no version of this language"]
    lines.append(f"  the server's newest is {named('server_newest')}")
    if not summary["runs_with"]:
        return [*lines, "  it cannot run: no version of the server has all that it needs", *reasons("obstacles")]
    if summary["runs_with"] == summary["declared"]:
        return [*lines, "  it runs as it is"]
    return [*lines, f"  it runs once it names {named('runs_with')}"]
