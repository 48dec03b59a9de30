"""`stack failures list`: the innermost resources that have failed, and why."""

from argparse import Namespace
from collections.abc import Iterator

from heat_like.cli import formats
from heat_like.cli.session import AnyClient, connect
from heat_like.cli.terminal import printable
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import messages


def list_failures(arguments: Namespace) -> None:
    with connect(arguments) as session:
        stack = session.client.find_stack(arguments.stack)
        for path, resource in _failures(session.client, stack["id"], stack["stack_name"]):
            print(printable(f"{path}:"))
            fields = {
                "resource_type": resource["resource_type"],
                "physical_resource_id": resource["physical_resource_id"],
                "status": resource["resource_status"],
                "status_reason": resource["resource_status_reason"] + "\n",
            }
            for name, value in (fields | _logs(session.client, resource)).items():
                formats.print_block(name, value, 2, arguments.long)


def _failures(client: AnyClient, stack_id: str, path: str) -> Iterator[tuple[str, messages.Resource]]:
    for resource in client.list_resources(stack_id):
        if resource["resource_status"].endswith("FAILED"):
            own_path, nested = f"{path}.{resource['resource_name']}", resource["nested_stack"]
            yield from (list(_failures(client, nested["id"], own_path)) if nested else []) or [(own_path, resource)]


def _logs(client: AnyClient, resource: messages.Resource) -> dict[str, str]:
    if not (resource["resource_type"].endswith("Deployment") and resource["physical_resource_id"]):
        return {}
    try:
        outputs = client.show_deployment(resource["physical_resource_id"])["output_values"] or {}
    except HeatLikeError as error:
        if error.kind.endswith("NotFound"):  # only its type's name is that of a deployment
            return {}
        raise
    return {name: outputs[name] for name in ("deploy_stdout", "deploy_stderr") if name in outputs}
