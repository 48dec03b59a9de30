"""The `stack` commands that read a stack, and those for its parts."""

from typing import Any

from heat_like.cli.flags.shared import (
    JSON_FIRST,
    LIST_FORMATS,
    YAML_FIRST,
    Unsupported,
    add_command,
    add_format,
    add_group,
    add_list_format,
    add_paging,
    add_pairs,
    add_plain_format,
    add_stack_command,
    add_wait,
)
from heat_like.cli.flags.values import count, resource_path, words

_HOOKS = [f"{when}-{action}" for when in ("pre", "post") for action in ("create", "update", "delete")]


def add_queries(stack: Any) -> None:
    stacks = add_command(stack, "list", "stack.queries:list_stacks", "list stacks")
    for flag, text in (
        ("--deleted", "include deleted stacks"),
        ("--nested", "include nested stacks"),
        ("--hidden", "include the stacks that Heat hides by their tags"),
        ("--all-projects", "include the stacks of every project"),
        ("--short", "show fewer columns"),
        ("--long", "show more columns"),
    ):
        stacks.add_argument(flag, action="store_true", help=text)
    stacks.add_argument("--project", metavar="PROJECT", help="list the stacks of this project")
    stacks.add_argument("--project-domain", action=Unsupported, metavar="DOMAIN", help="domains are not supported")
    stacks.add_argument("--tags", type=words, metavar="TAG,...", help="only stacks with all of these tags")
    stacks.add_argument("--tag-mode", choices=("any", "not", "not-any"), help="another way to match the tags")
    add_pairs(stacks, "--property", "KEY=VALUE", "only stacks with this id, name, status or action")
    add_paging(stacks)
    add_list_format(stacks)

    show = add_stack_command(stack, "show", "stack.queries:show_stack", "show a stack")
    show.add_argument("--no-resolve-outputs", action="store_true", help="leave the outputs out")
    add_format(show)

    drift = add_stack_command(stack, "drift", "stack.drift:show", "show where the clouds differ from a stack")
    drift.add_argument("--all", action="store_true", help="list the resources without drift too")
    drift.add_argument("--detailed-exitcode", action="store_true", help="exit with 2 if anything has drifted")
    add_list_format(drift)


def add_parts(stack: Any) -> None:
    add_group(stack, "output", "a stack's outputs", _add_outputs)
    add_group(stack, "resource", "a stack's resources", _add_resources)
    add_group(stack, "event", "a stack's events", _add_events)
    add_group(stack, "failures", "a stack's failed resources", _add_failures)
    add_group(stack, "hook", "the hooks that a stack waits on", _add_hooks)
    add_group(stack, "snapshot", "a stack's snapshots", _add_snapshots)
    _add_printer(stack, "template", "show", "stack.queries:show_template", "a stack's template")
    _add_printer(stack, "environment", "show", "stack.queries:show_environment", "a stack's merged environment")
    _add_printer(stack, "file", "list", "stack.queries:list_files", "the files that came with a stack")


def _add_printer(stack: Any, noun: str, verb: str, function: str, text: str) -> None:
    def declare(commands: Any) -> None:
        add_format(add_stack_command(commands, verb, function, f"print {text}"), YAML_FIRST)

    add_group(stack, noun, text, declare)


def _add_outputs(outputs: Any) -> None:
    add_list_format(
        add_stack_command(outputs, "list", "stack.queries:list_outputs", "list the outputs, without evaluating them")
    )
    output = add_stack_command(outputs, "show", "stack.queries:show_output", "show an output")
    output.add_argument("output", nargs="?", metavar="OUTPUT", help="an output's name")
    output.add_argument("--all", action="store_true", help="show every output")
    add_format(output)


def _add_resources(resources: Any) -> None:
    listed = add_stack_command(resources, "list", "stack.resources:list_resources", "list the resources")
    listed.add_argument("--long", action="store_true", help="show more columns")
    listed.add_argument("-n", "--nested-depth", type=count, default=0, metavar="DEPTH", help="levels of nested stacks")
    add_pairs(
        listed, "--filter", "KEY=VALUE", "only those with this name, status, action, type or physical_resource_id"
    )
    add_list_format(listed, (*LIST_FORMATS, "dot"))
    resource = add_stack_command(resources, "show", "stack.resources:show_resource", "show a resource", "resource")
    resource.add_argument(
        "--with-attr", action="append", default=[], metavar="NAME", help="show this attribute, even if hidden"
    )
    add_format(resource)

    add_format(
        add_stack_command(
            resources, "metadata", "stack.resources:show_metadata", "show a resource's metadata", "resource"
        ),
        JSON_FIRST,
    )

    signal = add_stack_command(resources, "signal", "stack.resources:signal", "signal a resource", "resource")
    data = signal.add_mutually_exclusive_group()
    data.add_argument("--data", metavar="JSON", help="the data of the signal")
    data.add_argument("--data-file", metavar="FILE", help="a file that holds the data, in JSON")
    rename = add_stack_command(
        resources, "rename", "stack.resources:rename", "rename a resource or a TOSCA node in the records alone"
    )
    rename.add_argument("old", metavar="OLD", help="its name; parent/child is nested, and group/*/child in each member")
    rename.add_argument("new", metavar="NEW", help="the name that the next template gives it")
    add_group(resources, "mark", "a resource's health", _add_marks)


def _add_marks(marks: Any) -> None:
    mark = add_stack_command(
        marks, "unhealthy", "stack.resources:mark", "have the next update replace a resource", "resource"
    )
    mark.add_argument("reason", nargs="?", default="", metavar="REASON", help="what its status reason is to say")
    mark.add_argument("--reset", action="store_true", help="mark it healthy again")


def _add_events(events: Any) -> None:
    listed = add_stack_command(events, "list", "stack.events:list_events", "list the events")
    scope = listed.add_mutually_exclusive_group()
    scope.add_argument("--resource", metavar="RESOURCE", help="only the events of this resource")
    scope.add_argument("--nested-depth", type=count, default=0, metavar="DEPTH", help="levels of nested stacks")
    listed.add_argument("--follow", action="store_true", help="print new events until interrupted")
    add_pairs(listed, "--filter", "KEY=VALUE", "by resource_name, resource_type, resource_action or resource_status")
    add_paging(listed)
    add_list_format(listed, ("log", *LIST_FORMATS))

    add_format(add_stack_command(events, "show", "stack.events:show_event", "show an event", "resource", "event"))


def _add_failures(failures: Any) -> None:
    listed = add_stack_command(
        failures,
        "list",
        "stack.failures:list_failures",
        "show the innermost causes of a failure, with their files and lines",
    )
    add_plain_format(listed)
    listed.add_argument("--long", action="store_true", help="show deployments' logs in full")


def _add_hooks(hooks: Any) -> None:
    poll = add_stack_command(hooks, "poll", "stack.hooks:poll", "list the resources that wait on a hook")
    poll.add_argument("--nested-depth", type=count, default=0, metavar="DEPTH", help="levels of nested stacks")
    add_list_format(poll)

    clear = add_stack_command(hooks, "clear", "stack.hooks:clear", "let resources that wait on a hook go on")
    clear.add_argument(
        "resources", nargs="+", type=resource_path, metavar="RESOURCE", help="names or globs; nested/child is nested"
    )
    clear.set_defaults(hooks=[])
    for hook in _HOOKS:
        clear.add_argument(f"--{hook}", dest="hooks", action="append_const", const=hook, help=f"clear {hook} hooks")


def _add_snapshots(snapshots: Any) -> None:
    create = add_stack_command(snapshots, "create", "stack.snapshots:create", "take a snapshot")
    create.add_argument("--name", help="the snapshot's name")
    add_format(create)
    add_list_format(add_stack_command(snapshots, "list", "stack.snapshots:list_snapshots", "list the snapshots"))
    add_format(add_stack_command(snapshots, "show", "stack.snapshots:show", "show a snapshot", "snapshot"), YAML_FIRST)
    delete = add_stack_command(snapshots, "delete", "stack.snapshots:delete", "delete a snapshot", "snapshot")
    delete.add_argument("-y", "--yes", action="store_true", help="do not ask on a terminal")
    restore = add_stack_command(
        snapshots, "restore", "stack.snapshots:restore", "return a stack to a snapshot", "snapshot"
    )
    add_wait(restore)
