"""`stack failures list`: the innermost causes of a stack's failure, and where in a template each is."""

from argparse import Namespace

from heat_like.cli import formats
from heat_like.cli.session import AnyClient, connect
from heat_like.cli.terminal import printable
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import messages
from heat_like.sources.names import as_typed


def list_failures(arguments: Namespace) -> None:
    with connect(arguments) as session:
        stack = session.client.find_stack(arguments.stack)
        found = [
            (_with_short_names(one), _logs(session.client, one)) for one in session.client.list_failures(stack["id"])
        ]
    if arguments.format == "json":
        formats.print_data([{**failure, **logs} for failure, logs in found], "json")
        return
    for failure, logs in found:
        print(printable(".".join([stack["stack_name"], *failure["path"]]) + ":"))
        for name, value in (_fields(failure) | logs).items():
            formats.print_block(name, value, 2, arguments.long)


def _with_short_names(failure: messages.Failure) -> messages.Failure:
    if not (file := failure["file"]):
        return failure
    short = as_typed(file)
    return {**failure, "file": short, "reason": failure["reason"].replace(f"({file}:", f"({short}:")}


def _fields(failure: messages.Failure) -> dict[str, str]:
    fields = {
        "resource_type": failure["resource_type"],
        "physical_resource_id": failure["physical_resource_id"],
        "status": failure["status"],
        "status_reason": failure["reason"] + "\n",
    }
    known = {
        "location": f"{failure['file']}:{failure['line']}" if failure["line"] else failure["file"],
        "template_path": failure["template_path"],
        "rolled_back": "true" if failure["is_rolled_back"] else None,
    }
    return fields | {name: value for name, value in known.items() if value}


def _logs(client: AnyClient, failure: messages.Failure) -> dict[str, str]:
    if not (failure["resource_type"].endswith("Deployment") and failure["physical_resource_id"]):
        return {}
    try:
        outputs = client.show_deployment(failure["physical_resource_id"])["output_values"] or {}
    except HeatLikeError as error:
        # A rollback has deleted it, or only its type's name is that of a deployment.
        if error.kind.endswith("NotFound"):
            return {}
        raise
    return {name: outputs[name] for name in ("deploy_stdout", "deploy_stderr") if name in outputs}
