"""The commands for software configs and deployments."""

import json
from argparse import Namespace
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from heat_like.cli import formats
from heat_like.cli.main import FAILURE
from heat_like.cli.session import connect
from heat_like.cli.terminal import report_error, tell
from heat_like.errors import HeatLikeError, suggest
from heat_like.rpc.client import messages
from heat_like.settings import Limits
from heat_like.sources.data_files import read_map
from heat_like.sources.gather import read_given
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, Report, type_name

_DEPLOYMENT_FIELDS = (
    "id",
    "server_id",
    "config_id",
    "creation_time",
    "updated_time",
    "status",
    "status_reason",
    "input_values",
    "action",
)


def create_config(arguments: Namespace) -> None:
    with connect(arguments) as session:
        limits = session.settings.limits
        fields: Any = {"name": arguments.name, "group": arguments.group, "config": ""}
        fields |= _definition(arguments.definition_file, limits)
        if arguments.script is not None:
            fields["config"] = read_given(arguments.script, limits).replace("\r\n", "\n")
        formats.print_one(_shown(session.client.create_config(fields)), arguments)


def list_configs(arguments: Namespace) -> None:
    with connect(arguments) as session:
        configs = session.client.list_configs(arguments.limit, arguments.marker)
    formats.print_list(["id", "name", "group", "creation_time"], configs, arguments)


def show_config(arguments: Namespace) -> None:
    with connect(arguments) as session:
        config = session.client.show_config(arguments.config)
    if arguments.config_only:
        print(config["config"] if isinstance(config["config"], str) else json.dumps(config["config"], indent=2))
    else:
        formats.print_one(_shown(config), arguments)


def delete_configs(arguments: Namespace) -> int:
    with connect(arguments) as session:
        return _delete_each(arguments.ids, session.client.delete_config)


def create_deployment(arguments: Namespace) -> None:
    """As Heat's resources do, deploy a copy of the config whose inputs have their values."""
    with connect(arguments) as session:
        client = session.client
        derived: Any = {"group": "Heat::Ungrouped", "config": "", "inputs": [], "outputs": [], "options": {}}
        if arguments.config is not None:
            derived |= {key: value for key, value in client.show_config(arguments.config).items() if key in derived}
        derived |= {"name": arguments.name, "inputs": _inputs(derived["inputs"] or [], arguments)}
        fields: messages.DeploymentFields = {
            "server_id": arguments.server,
            "action": arguments.action,
            "status": "IN_PROGRESS",
        }
        fields["config_id"] = client.create_config(derived)["id"]
        try:
            deployment = client.create_deployment(fields)
        except HeatLikeError:
            with suppress(HeatLikeError):
                client.delete_config(fields["config_id"])
            raise
    formats.print_one(dict(sorted(deployment.items())), arguments)


def list_deployments(arguments: Namespace) -> None:
    columns = ["id", "config_id", "server_id", "action", "status"]
    columns += ["creation_time", "status_reason"] if arguments.long else []
    with connect(arguments) as session:
        formats.print_list(columns, session.client.list_deployments(arguments.server), arguments)


def show_deployment(arguments: Namespace) -> None:
    with connect(arguments) as session:
        deployment = dict(session.client.show_deployment(arguments.deployment))
    names = [*_DEPLOYMENT_FIELDS, *(["output_values"] if arguments.long else [])]
    formats.print_one({name: deployment[name] for name in names}, arguments)


def delete_deployments(arguments: Namespace) -> int:
    def delete(deployment_id: str) -> None:
        config_id = session.client.show_deployment(deployment_id)["config_id"]
        session.client.delete_deployment(deployment_id)
        try:
            session.client.delete_config(config_id)
        except HeatLikeError as error:
            tell(f"warning: the config {config_id} stays: {error.message}")

    with connect(arguments) as session:
        return _delete_each(arguments.ids, delete)


def show_metadata(arguments: Namespace) -> None:
    with connect(arguments) as session:
        formats.print_data(list(map(_shown, session.client.list_server_configs(arguments.server))), "json")


def show_output(arguments: Namespace) -> None:
    if (arguments.output is None) != arguments.all:
        arguments.misuse("name one output, or give --all")
    with connect(arguments) as session:
        outputs = session.client.show_deployment(arguments.deployment)["output_values"] or {}
    if arguments.all:
        print("output_values:")
        for name, value in outputs.items():
            formats.print_block(name, value, 2, arguments.long)
    elif arguments.output in outputs:
        formats.print_block("output_value", outputs[arguments.output], 0, whole=True)
    else:
        message = f'the deployment has no output "{arguments.output}". {suggest(arguments.output, outputs)}'
        raise HeatLikeError(message.strip(), "NotFound")


def _definition(path: str | None, limits: Limits) -> dict[str, Any]:
    sections: dict[str, Any] = {"inputs": [], "outputs": [], "options": {}}
    if path is None:
        return sections
    document, report = read_map(path, limits, "a definition"), Report()
    top = Where(document.source)
    report.expect_keys(document.data, sections, top, "a definition")
    for name, empty in sections.items():
        if (value := document.data.get(name)) is None:
            continue
        if type(value) is not type(empty):
            report.error(Problem(f'"{name}" must be {type_name(empty)}, not {type_name(value)}', top.at(name)))
        for index, item in enumerate(value) if isinstance(value, list) and name != "options" else ():
            if not (isinstance(item, dict) and isinstance(item.get("name"), str)):
                report.error(Problem(f'each of the {name} is a map with a "name"', top.at(name, index)))
        sections[name] = value
    report.raise_errors()
    return sections


def _inputs(declared: list[dict[str, Any]], arguments: Namespace) -> list[dict[str, Any]]:
    given = dict(arguments.input_value)
    inputs = [{**item, "value": given.pop(item["name"], item.get("default"))} for item in declared]
    inputs += [{"name": name, "type": "String", "value": value} for name, value in given.items()]
    standard = (
        ("deploy_server_id", "The server that is deployed to", arguments.server),
        ("deploy_action", "The action that is deployed", arguments.action),
        ("deploy_signal_transport", "How the server reports its outputs", arguments.signal_transport),
    )
    return inputs + [
        {"name": name, "description": text, "type": "String", "value": value} for name, text, value in standard
    ]


def _shown(config: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key != "project"}


def _delete_each(ids: list[str], delete: Callable[[str], None]) -> int:
    status = 0
    for each in ids:
        try:
            delete(each)
        except HeatLikeError as error:
            report_error(error)
            status = FAILURE
    return status
