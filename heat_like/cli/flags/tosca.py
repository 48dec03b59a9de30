"""The commands of `heat-like tosca`, with the arguments of `opera`."""

import argparse
import os
from argparse import ArgumentParser
from typing import Any

from heat_like.cli.flags.shared import add_command, add_plain_format

_TEMPLATE = "a service template, or a CSAR as a zip or a folder"


def add_tosca(commands: Any) -> None:
    _add_changes(commands)
    _add_tasks(commands)
    _add_reports(commands)
    _add_archives(commands)


def _add_changes(commands: Any) -> None:
    validate = _add(commands, "validate", "validation:validate", "check a service template or a CSAR")
    validate.add_argument("template", nargs="?", default=".", help=f"{_TEMPLATE} (default: the current folder)")
    validate.add_argument("-e", "--executors", action="store_true", help="also check the syntax of its playbooks")

    deploy = _add(commands, "deploy", "lifecycle:deploy", "deploy a service template or a CSAR")
    deploy.add_argument("template", nargs="?", type=_existing, help=f"{_TEMPLATE} (default: the last one)")
    either = deploy.add_mutually_exclusive_group()
    either.add_argument("-r", "--resume", action="store_true", help="go on from where a failure stopped it")
    either.add_argument(
        "-c",
        "--clean-state",
        action="store_true",
        help="forget what is deployed, without undeploying it, and start again",
    )

    undeploy = _add(commands, "undeploy", "lifecycle:undeploy", "undeploy all nodes")
    undeploy.add_argument("-r", "--resume", action="store_true", help="go on after a failure")

    update = _add(commands, "update", "lifecycle:update", "undeploy and deploy the nodes that a template changes")
    update.add_argument("template", nargs="?", type=_existing, help=_TEMPLATE)

    for command in (validate, deploy, update):
        _add_inputs(command)
    for command in (deploy, undeploy, update):
        _add_workers(command)
    for command in (deploy, undeploy):
        _add_force(command)


def _add_tasks(commands: Any) -> None:
    notify = _add(commands, "notify", "tasks:notify", "run the actions of a policy's trigger", is_local=False)
    notify.add_argument(
        "-t", "--trigger", "-e", "--event", required=True, metavar="NAME", help="the trigger's name, or its event"
    )
    notify.add_argument(
        "-n", "--notification", type=_file, metavar="FILE", help="operations get its text as the input notification"
    )
    notify.set_defaults(workers=1)
    _add_force(notify)

    run = _add(commands, "run", "tasks:run", "run a workflow, or one operation of a node", is_local=False)
    run.add_argument("name", metavar="WORKFLOW|NODE", help="a workflow, or a node template")
    run.add_argument("operation", nargs="?", metavar="INTERFACE.OPERATION", help="with NODE: the operation")
    _add_inputs(run)
    _add_workers(run)
    for command in (notify, run):
        command.add_argument("--stack", help="act on this stack, found as the stack commands find it, not on .opera")


def _add_reports(commands: Any) -> None:
    diff = _add(commands, "diff", "differences:diff", "show what an update would change")
    diff.add_argument("template", nargs="?", type=_existing, help=_TEMPLATE)
    diff.add_argument(
        "-t", "--template-only", action="store_true", help="compare the templates, whatever state the nodes are in"
    )
    _add_inputs(diff)
    outputs = _add(commands, "outputs", "reports:outputs", "show the outputs of the deployment")
    info = _add(commands, "info", "reports:info", "show the status of the deployment, or describe a CSAR")
    info.add_argument("csar", nargs="?", metavar="CSAR", help="a zip or a folder (default: the current folder)")
    for command in (diff, outputs, info):
        add_plain_format(command, ("yaml", "json"))
        command.add_argument("-o", "--output", metavar="FILE", help="write to this file")


def _add_archives(commands: Any) -> None:
    package = _add(commands, "package", "archives:package", "zip a folder into a CSAR", has_state=False)
    package.add_argument("folder", metavar="FOLDER", help="what to zip; a TOSCA.meta is added if it has none")
    package.add_argument("-t", "--service-template", metavar="FILE", help="the entry template, relative to FOLDER")
    package.add_argument("-o", "--output", metavar="FILE", help="the archive; .zip is added if the name lacks it")

    unpackage = _add(commands, "unpackage", "archives:unpackage", "unzip a CSAR", has_state=False)
    unpackage.add_argument("csar", metavar="CSAR", help="the zip")
    unpackage.add_argument("-d", "--destination", metavar="DIR", help="the folder to unzip into (default: a new one)")


def _add(
    commands: Any, name: str, function: str, text: str, has_state: bool = True, is_local: bool = True
) -> ArgumentParser:
    parser = add_command(commands, name, f"tosca.{function}", text, is_local=is_local)
    if has_state:
        parser.add_argument("-p", "--instance-path", metavar="DIR", help="the state folder (default: .opera)")
    parser.add_argument("-v", "--verbose", action="store_true", help="show what operations print, if any run")
    return parser


def _add_inputs(parser: ArgumentParser) -> None:
    parser.add_argument("-i", "--inputs", type=_file, metavar="FILE", help="a YAML or JSON map; - is standard input")


def _add_workers(parser: ArgumentParser) -> None:
    parser.add_argument("-w", "--workers", type=int, default=1, metavar="N", help="nodes at once (default: 1)")


def _add_force(parser: ArgumentParser) -> None:
    parser.add_argument("-f", "--force", action="store_true", help="do not ask before going on")


def _existing(path: str) -> str:
    if "://" not in path and not os.path.exists(path):
        raise argparse.ArgumentTypeError(f"there is no file {path!r}")
    return path


def _file(path: str) -> str:
    return "/dev/stdin" if path == "-" else _existing(path)
