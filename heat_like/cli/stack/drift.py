"""The command that shows where the clouds differ from a stack."""

from argparse import Namespace
from typing import Any

from heat_like.cli import formats
from heat_like.cli.main import FAILURE
from heat_like.cli.session import connect
from heat_like.cli.terminal import tell
from heat_like.rpc.client import messages

_COLUMNS = ["resource_name", "resource_type", "drift_status", "property", "expected", "actual"]
_DRIFTED = ("MODIFIED", "DELETED", "BROKEN")
_HAS_DRIFT = 2


def show(arguments: Namespace) -> int:
    with connect(arguments) as session:
        pages = [session.client.show_drift(arguments.stack)]
        while marker := pages[-1]["marker"]:
            pages.append(session.client.show_drift(arguments.stack, marker))
    resources = sorted((one for page in pages for one in page["resources"]), key=lambda one: one["path"])
    statuses = [one["drift_status"] for one in resources]
    shown = [one for one in resources if arguments.all or one["drift_status"] not in ("IN_SYNC", "NOT_CHECKED")]
    formats.print_list(_COLUMNS, [row for one in shown for row in _rows(one)], arguments)
    for one in resources:
        if one["reason"]:
            tell(f"{'/'.join(one['path'])}: {one['reason']}")
    drifted = sum(status in _DRIFTED for status in statuses)
    tell(f"Drifted: {drifted} of {drifted + statuses.count('IN_SYNC')} resources that could be read back.")
    if "UNKNOWN" in statuses:
        return FAILURE
    return _HAS_DRIFT if drifted and arguments.detailed_exitcode else 0


def _rows(resource: messages.ResourceDrift) -> list[dict[str, Any]]:
    row = {**dict.fromkeys(_COLUMNS, ""), **resource, "resource_name": "/".join(resource["path"])}
    return [row | dict(difference) for difference in resource["differences"]] or [row]
