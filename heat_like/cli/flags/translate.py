"""The command that translates TOSCA for a provider. It has Clouni's flags."""

import re
from argparse import ArgumentTypeError
from typing import Any

from heat_like.cli.flags.shared import add_command, add_ssh_access, add_values
from heat_like.cli.flags.values import pair


def add_translate(commands: Any) -> None:
    text = "turn TOSCA into a playbook, manifests or a template for one provider"
    command = add_command(commands, "translate", "authoring.translate:translate", text, is_local=True)
    command.add_argument("template", nargs="?", metavar="FILE", help="a service template or a CSAR")
    command.add_argument("--template-file", metavar="FILE", help="the same as FILE")
    command.add_argument(
        "--cluster-name", type=_cluster_name, metavar="NAME", help="names the result, and a playbook's file of ids"
    )
    add_values(command, "openstack, amazon or kubernetes; it and --cluster-name are needed unless --validate-only")
    command.add_argument(
        "--configuration-tool",
        default="ansible",
        metavar="NAME",
        help="ansible (the default), kubernetes, hot or cloudformation",
    )
    command.add_argument(
        "--delete", action="store_true", help="write the playbook that deletes, or the manifests in reverse"
    )
    command.add_argument("--output-file", metavar="FILE", help="save the result in place of printing it")
    command.add_argument("--run", action="store_true", help="carry out the result, with ansible-playbook or kubectl")
    command.add_argument("--debug", action="store_true", help="override --run")
    command.add_argument("--validate-only", action="store_true", help="check the template, and stop")
    command.add_argument(
        "--extra",
        nargs="+",
        action="extend",
        type=pair,
        default=[],
        metavar="KEY=VALUE",
        help="Ansible keywords for the task of every resource, such as retries=3",
    )
    add_ssh_access(command)
    command.add_argument(
        "--log-level",
        type=str.lower,
        choices=("debug", "info", "warning", "error", "critical"),
        default="info",
        help="error and critical hide the warnings; no log file is written",
    )


def _cluster_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", text, re.ASCII):
        raise ArgumentTypeError("it has up to 100 letters, digits, _, . and -, and starts with neither of the last two")
    return text
