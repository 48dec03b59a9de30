"""`stack create --simulate`."""

from argparse import Namespace

from heat_like.cli import formats
from heat_like.cli.flags.values import names_a_server
from heat_like.cli.main import FAILURE
from heat_like.cli.terminal import printable, tell
from heat_like.config import read_settings
from heat_like.engine.simulation.request import Simulated, SimulatedStep, simulate
from heat_like.plan.request.inputs import StackSource
from heat_like.rpc.client import messages
from heat_like.settings import Limits
from heat_like.sources.gather import gather
from heat_like.sources.public_key import ssh_access
from heat_like.template.problems import Problem, Report, render_all

_COMPLETE = "CREATE_COMPLETE"
_REMARKS = {_COMPLETE: "", "CHECK_COMPLETE": " (external)"}
_MOST_NAMED = 6


def simulate_create(arguments: Namespace, options: messages.StackOptions) -> int:
    if names_a_server(arguments):
        arguments.misuse("--simulate runs here, so it does not go with --url, --os-cloud or --transport-url")
    if arguments.dry_run:
        arguments.misuse("give --simulate, which runs the template, or --dry-run, which only lists its resources")
    settings = read_settings(arguments.config_file)
    result = simulate(arguments.stack, _source(arguments, settings.limits), options, settings, _warn)
    if arguments.format == "table" and not arguments.column:
        print(printable(_as_text(result)), end="", flush=True)
    else:
        formats.print_one(result, arguments)
    if result["stack_status"] != _COMPLETE:
        tell(f"error: {result['stack_status_reason']}")
    for name, cause in result["output_errors"].items():
        tell(f'error: output "{name}": {cause}')
    return FAILURE if result["stack_status"] != _COMPLETE or result["output_errors"] else 0


def _source(arguments: Namespace, limits: Limits) -> StackSource:
    """Unlike a create, it takes no key from the user's home: the result would differ from one machine to the next."""
    source = gather(arguments.template, arguments, limits, report := Report(offline=True))
    report.raise_errors()
    source["ssh_access"] = ssh_access(source, False, arguments.public_key_path, arguments.host_parameter)
    if arguments.provider:
        source["provider"] = arguments.provider
    return source


def _warn(warnings: list[Problem]) -> None:
    if warnings:
        tell(render_all(warnings, "warning"))


def _as_text(result: Simulated) -> str:
    rows = [["Wave", "Step", "Type", "Waited for"], *map(_row, result["steps"])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    parts = ["\n".join(lines) + "\n"] if result["steps"] else []
    if result["outputs"]:
        parts.append(formats.as_yaml({"Outputs": result["outputs"]}))
    parts.append(f"Simulated {result['stack_name']}: {result['stack_status']}. Nothing was created.\n")
    return "\n".join(parts)


def _row(step: SimulatedStep) -> list[str]:
    waves = "-".join(map(str, dict.fromkeys((step["wave"], step["last_wave"]))))
    named, more = step["waited_for"][:_MOST_NAMED], len(step["waited_for"]) - _MOST_NAMED
    waited_for = ", ".join(named) + (f" and {more} more" if more > 0 else "")
    cells = [waves, step["name"] + _REMARKS.get(step["status"], " (failed)"), step["type"], waited_for]
    return [cell.replace("\n", "\\n") for cell in cells]
