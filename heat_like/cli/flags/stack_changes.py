"""The `stack` commands that change a whole stack."""

from argparse import ArgumentParser
from typing import Any

from heat_like.cli.flags.shared import (
    JSON_FIRST,
    Unsupported,
    add_command,
    add_format,
    add_list_format,
    add_plain_format,
    add_ssh_access,
    add_stack_command,
    add_values,
    add_wait,
)
from heat_like.cli.flags.values import count, resource_path, words


def add_changes(stack: Any) -> None:
    create = _add_new(stack, "create", "stack.changes:create", "create a stack")
    create.add_argument("--poll", type=float, metavar="SECONDS", help="the longest pause between looks at the progress")
    _add_definition(create, "create")
    create.add_argument(
        "--simulate",
        action="store_true",
        help="run the template here with no cloud and no side effect, and show the order of its steps and its outputs",
    )

    update = add_stack_command(stack, "update", "stack.changes:update", "update a stack")
    _add_update_terms(update)
    update.add_argument(
        "-y", "--yes", action="store_true", help="do not ask on a terminal before a replace or a delete"
    )
    update.add_argument("--no-replace", action="store_true", help="refuse to replace or delete any resource")
    update.add_argument("--show-nested", action="store_true", help="with --dry-run: show nested stacks too")
    _add_definition(update, "update")

    plan = add_stack_command(
        stack, "plan", "stack.plan:show", "show what an update would do, or a create if there is no such stack"
    )
    _add_update_terms(plan)
    _add_template(plan, is_required=False)
    _add_inputs(plan)
    add_plain_format(plan)
    plan.add_argument("--detailed-exitcode", action="store_true", help="exit with 2 if anything would change")

    delete = _add_for_each(stack, "delete", "stack.changes:delete", "delete stacks")
    delete.add_argument("-y", "--yes", action="store_true", help="do not ask on a terminal")
    delete.add_argument(
        "--abandon",
        action="append",
        default=[],
        metavar="RESOURCE",
        help="leave this resource in place; parent/child is nested",
    )
    cancel = _add_for_each(stack, "cancel", "stack.changes:cancel", "cancel a create or an update, and roll it back")
    cancel.add_argument("--no-rollback", action="store_true", help="leave the stack as it is, failed")
    for verb, text in (
        ("suspend", "suspend stacks"),
        ("resume", "resume suspended stacks"),
        ("check", "check that stacks' resources are still there"),
    ):
        _add_for_each(stack, verb, "stack.changes:act", text).set_defaults(action=verb.upper())

    take_over = add_stack_command(
        stack, "continue", "stack.changes:take_over", "finish an operation that was interrupted"
    )
    add_wait(take_over)
    add_format(take_over)


def add_handovers(stack: Any) -> None:
    export = add_stack_command(stack, "export", "stack.handover:export", "write all that adopt needs, secrets included")
    abandon = add_stack_command(
        stack, "abandon", "stack.handover:abandon", "export a stack and forget it, leaving its resources in place"
    )
    for command in (export, abandon):
        command.add_argument("--output-file", metavar="FILE", help="write JSON to this file, for its owner alone")
    add_format(export, JSON_FIRST)
    add_format(abandon, ("json", "yaml"))
    add_wait(abandon)

    adopt = _add_new(stack, "adopt", "stack.handover:adopt", "make a stack of resources that exist")
    adopt.add_argument(
        "--adopt-file", required=True, metavar="FILE", help="what export or abandon wrote, here or in Heat"
    )
    _add_operation(adopt)


def _add_new(stack: Any, name: str, function: str, text: str) -> ArgumentParser:
    command = add_command(stack, name, function, text)
    command.add_argument("stack", metavar="NAME", help="the new stack's name")
    command.add_argument("--enable-rollback", action="store_true", help="roll back after a failure")
    return command


def _add_for_each(stack: Any, name: str, function: str, text: str) -> ArgumentParser:
    command = add_command(stack, name, function, text)
    command.add_argument("stacks", nargs="+", metavar="STACK", help="names or ids")
    add_wait(command)
    add_list_format(command)
    return command


def _add_update_terms(command: ArgumentParser) -> None:
    command.add_argument(
        "--rollback",
        choices=("enabled", "disabled", "keep"),
        default="keep",
        help="whether a failure is rolled back (default: keep the stack's choice)",
    )
    command.add_argument(
        "--existing", action="store_true", help="keep the template, environment and parameters not given"
    )
    command.add_argument(
        "--clear-parameter", action="append", default=[], metavar="KEY", help="with --existing: use its default"
    )
    command.add_argument("--converge", action="store_true", help="read the resources back, and repair what has drifted")


def _add_template(command: ArgumentParser, is_required: bool) -> None:
    command.add_argument("-t", "--template", required=is_required, metavar="FILE", help="the template's path or URL")
    command.add_argument("--tags", type=words, metavar="TAG,...", help="the stack's tags")


def _add_definition(command: ArgumentParser, verb: str) -> None:
    _add_template(command, is_required=verb == "create")
    _add_operation(command)
    command.add_argument(
        f"--pre-{verb}",
        dest="hooked",
        action="append",
        type=resource_path,
        default=[],
        metavar="RESOURCE",
        help="pause before this resource; it may be a glob, and nested/child is nested",
    )
    command.add_argument("--dry-run", action="store_true", help="show what would happen, and do nothing")
    command.add_argument("-s", "--files-container", action=Unsupported, metavar="NAME", help="Swift is not supported")


def _add_inputs(command: ArgumentParser) -> None:
    add_values(command)
    add_ssh_access(command)
    command.add_argument("--timeout", type=count, metavar="MINUTES", help="fail after this long (default: an hour)")


def _add_operation(command: ArgumentParser) -> None:
    _add_inputs(command)
    add_wait(command)
    add_format(command)
