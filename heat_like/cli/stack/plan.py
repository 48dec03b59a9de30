"""Shows what an update would do: as a command, and on a terminal before an update that destroys something."""

import sys
from argparse import Namespace

from heat_like.cli import formats
from heat_like.cli.session import Session, connect
from heat_like.cli.stack.plan_text import print_plan
from heat_like.cli.stack.request import read_source, update_options
from heat_like.cli.terminal import confirm, tell
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import StackSource, messages

_HAS_CHANGES = 2


def show(arguments: Namespace) -> int:
    options = update_options(arguments)
    with connect(arguments) as session:
        is_new = not arguments.existing and not session.has_stack(arguments.stack)
        source = read_source(session, arguments.template, arguments, is_new)
        plan = session.client.plan_stack(arguments.stack, source, options, is_new)
    for note in plan["notes"]:
        tell(note)
    if arguments.format == "json":
        formats.print_data(plan, "json")
    else:
        print_plan(plan, sys.stdout)
    return _HAS_CHANGES if arguments.detailed_exitcode and (is_new or plan["resources"] or plan["differences"]) else 0


def is_approved(session: Session, source: StackSource, options: messages.StackOptions, arguments: Namespace) -> bool:
    """An answer can take long, so the plan is made again after it, and a yes holds only for what was shown."""
    approved: set[tuple[str, ...]] = set()
    while True:
        try:
            plan = session.client.plan_stack(arguments.stack, source, {**options, "with_warnings": False})
        except HeatLikeError as error:
            if error.kind not in ("Forbidden", "Unavailable", "UnsupportedVersion"):
                raise
            tell(f"There is no plan: {error.message}")
            return confirm("The update may replace or delete resources. Go on?", arguments)
        if (at_risk := _at_risk(plan)) <= approved:
            return True
        if approved:
            tell("The stack has changed meanwhile, and so has the plan.")
        print_plan(plan, sys.stderr)
        for note in plan["notes"]:
            tell(note)
        if not confirm(f"Update {plan['stack_name']}?", arguments):
            return False
        approved |= at_risk


def _at_risk(plan: messages.Plan) -> set[tuple[str, ...]]:
    return {
        (change["action"], change["physical_resource_id"], *change["path"])
        for change in plan["resources"]
        if messages.destroys(change) or (change["has_unknown_content"] and change["action"] != "create")
    }
