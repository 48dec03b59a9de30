"""The `software` commands."""

from typing import Any

from heat_like.cli.flags.shared import (
    JSON_FIRST,
    YAML_FIRST,
    Unsupported,
    add_command,
    add_format,
    add_group,
    add_list_format,
    add_pairs,
)
from heat_like.cli.flags.values import count


def add_software(software: Any) -> None:
    add_group(software, "config", "scripts and other configurations", _add_configs)
    add_group(software, "deployment", "configs as applied to servers", _add_deployments)


def _add_configs(configs: Any) -> None:
    create = add_command(configs, "create", "software:create_config", "create a config")
    create.add_argument("name", metavar="NAME", help="the config's name")
    create.add_argument(
        "--config-file",
        dest="script",
        metavar="FILE",
        help="the script or data; for settings, put this flag before `software`",
    )
    create.add_argument("--definition-file", metavar="FILE", help="a map of inputs, outputs and options")
    create.add_argument(
        "--group", default="Heat::Ungrouped", help="the tool that applies it (default: Heat::Ungrouped)"
    )
    add_format(create, JSON_FIRST)

    listed = add_command(configs, "list", "software:list_configs", "list the configs")
    listed.add_argument("--limit", type=count, metavar="N", help="at most this many")
    listed.add_argument("--marker", metavar="ID", help="only those after this one")
    add_list_format(listed)

    show = add_command(configs, "show", "software:show_config", "show a config")
    show.add_argument("config", metavar="ID", help="the config")
    show.add_argument("--config-only", action="store_true", help="print only the script or data")
    add_format(show)

    add_command(configs, "delete", "software:delete_configs", "delete configs").add_argument(
        "ids", nargs="+", metavar="ID", help="the configs"
    )


def _add_deployments(deployments: Any) -> None:
    create = add_command(deployments, "create", "software:create_deployment", "deploy a config to a server")
    create.add_argument("name", metavar="NAME", help="a server applies its configs in the order of these names")
    create.add_argument("--server", required=True, metavar="ID", help="the server")
    create.add_argument("--config", metavar="ID", help="the config")
    add_pairs(create, "--input-value", "KEY=VALUE", "an input's value")
    create.add_argument(
        "--action", default="UPDATE", help="CREATE, UPDATE (the default), DELETE, SUSPEND, RESUME or another"
    )
    create.add_argument(
        "--signal-transport", choices=("NO_SIGNAL",), default="NO_SIGNAL", help="the others need Swift or Zaqar"
    )
    for flag in ("--container", "--timeout"):
        create.add_argument(flag, action=Unsupported, help="signals through Swift are not supported")
    add_format(create, YAML_FIRST)

    listed = add_command(deployments, "list", "software:list_deployments", "list the deployments")
    listed.add_argument("--server", metavar="ID", help="only those of this server")
    listed.add_argument("--long", action="store_true", help="show more columns")
    add_list_format(listed)

    show = add_command(deployments, "show", "software:show_deployment", "show a deployment")
    show.add_argument("deployment", metavar="ID", help="the deployment")
    show.add_argument("--long", action="store_true", help="add the outputs")
    add_format(show)

    delete = add_command(deployments, "delete", "software:delete_deployments", "delete deployments and their configs")
    delete.add_argument("ids", nargs="+", metavar="ID", help="the deployments")
    add_group(deployments, "metadata", "what a server is told", _add_metadata)
    add_group(deployments, "output", "what a server answered", _add_outputs)


def _add_metadata(metadata: Any) -> None:
    show = add_command(metadata, "show", "software:show_metadata", "print the configs of a server's deployments")
    show.add_argument("server", metavar="SERVER", help="the server's id")


def _add_outputs(outputs: Any) -> None:
    show = add_command(outputs, "show", "software:show_output", "show a deployment's outputs")
    show.add_argument("deployment", metavar="ID", help="the deployment")
    show.add_argument("output", nargs="?", metavar="OUTPUT", help="an output's name")
    show.add_argument("--all", action="store_true", help="show every output")
    show.add_argument("--long", action="store_true", help="show logs in full")
