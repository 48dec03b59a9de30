"""The commands and their flags. Those of `stack` are the ones of `openstack stack`."""

import argparse
from argparse import ArgumentParser
from typing import Any

_ONE_FORMATS = ("table", "json", "yaml", "value", "shell")
_LIST_FORMATS = ("table", "json", "yaml", "value", "csv")


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="heat-like", description="Run Heat (HOT) and CloudFormation templates.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    parser.set_defaults(state_dir=None, config_file=[])
    _add_common(parser)
    commands = _subcommands(parser)

    validate = _command(commands, "validate", "offline:validate", "check templates, with no database")
    validate.add_argument("templates", nargs="+", metavar="FILE")
    resolve = _command(commands, "resolve", "offline:resolve", "print a template after the static pass")
    resolve.add_argument("template", metavar="FILE")
    resolve.add_argument("-f", "--format", choices=("yaml", "json"), default="yaml", help="the output format")
    for command in (validate, resolve):
        _add_values(command)
        command.add_argument("--strict", action="store_true", help="treat warnings as errors")

    template = _group(commands, "template", "template versions and their functions")
    _add_list_format(
        _command(_group(template, "version", "versions"), "list", "offline:list_versions", "list the versions")
    )
    functions = _command(
        _group(template, "function", "functions"), "list", "offline:list_functions", "list a version's functions"
    )
    functions.add_argument("version", metavar="VERSION", help="a date or an alias, or the full name")
    functions.add_argument(
        "--with_conditions", "--with-conditions", action="store_true", help="add the condition functions"
    )
    _add_list_format(functions)

    stack = _group(commands, "stack", "create, change and inspect stacks")
    _add_changes(stack)
    _add_queries(stack)

    serve = _command(commands, "serve", "serve:serve", "serve Heat's REST API")
    serve.add_argument("--host", metavar="ADDRESS", help="the address to listen on (default: 127.0.0.1)")
    serve.add_argument("--port", type=_port, metavar="N", help="the port (default: 8004; 0 takes a free one)")
    return parser


def _add_changes(stack: Any) -> None:
    create = _command(stack, "create", "changes:create", "create a stack")
    create.add_argument("stack", metavar="NAME")
    create.add_argument("--enable-rollback", action="store_true", help="delete what was made if the create fails")
    create.add_argument("--poll", type=float, metavar="SECONDS", help="the longest pause between looks at the progress")
    create.add_argument("--pre-create", action=_Unsupported, metavar="RESOURCE", help="hooks are not supported")

    update = _stack_command(stack, "update", "changes:update", "update a stack")
    update.add_argument(
        "--rollback", choices=("enabled", "disabled", "keep"), default="keep", help="what a failure leads to"
    )
    update.add_argument(
        "--existing", action="store_true", help="keep the template, environment and parameters not given"
    )
    update.add_argument(
        "--clear-parameter", action="append", default=[], metavar="KEY", help="with --existing: use its default"
    )
    update.add_argument("--show-nested", action="store_true", help="with --dry-run: show nested stacks too")
    update.add_argument("--pre-update", action=_Unsupported, metavar="RESOURCE", help="hooks are not supported")
    update.add_argument("--converge", action=_Unsupported, nargs=0, help="repairing drift is not supported")

    for command in (create, update):
        command.add_argument(
            "-t", "--template", required=command is create, metavar="FILE", help="the template's path or URL"
        )
        _add_values(command)
        command.add_argument("--timeout", type=_count, metavar="MINUTES", help="fail the operation after this long")
        command.add_argument("--tags", type=_words, metavar="TAG,...", help="the stack's tags")
        command.add_argument("--dry-run", action="store_true", help="show what would happen, and do nothing")
        command.add_argument(
            "-s", "--files-container", action=_Unsupported, metavar="NAME", help="Swift is not supported"
        )
        _add_format(command)

    delete = _command(stack, "delete", "changes:delete", "delete stacks")
    delete.add_argument("-y", "--yes", action="store_true", help="do not ask on a terminal")
    cancel = _command(stack, "cancel", "changes:cancel", "cancel a create or an update, and roll it back")
    cancel.add_argument("--no-rollback", action="store_true", help="leave the stack as it is, failed")
    _add_list_format(cancel)
    for command in (delete, cancel):
        command.add_argument("stacks", nargs="+", metavar="STACK", help="names or ids")

    resume = _stack_command(stack, "continue", "changes:resume", "finish an operation that was interrupted")
    _add_format(resume)
    for command in (create, update, delete, cancel, resume):
        command.add_argument("--wait", action="store_true", help="wait for the end; an embedded command always does")


def _add_queries(stack: Any) -> None:
    stacks = _command(stack, "list", "queries:list_stacks", "list stacks")
    for flag, text in (
        ("--deleted", "include deleted stacks"),
        ("--nested", "include nested stacks"),
        ("--hidden", "accepted for compatibility: no stack is hidden"),
        ("--all-projects", "include the stacks of every project"),
        ("--short", "show fewer columns"),
        ("--long", "show more columns"),
    ):
        stacks.add_argument(flag, action="store_true", help=text)
    stacks.add_argument("--project", metavar="PROJECT", help="list the stacks of this project")
    stacks.add_argument("--project-domain", action=_Unsupported, metavar="DOMAIN", help="domains are not supported")
    stacks.add_argument("--tags", type=_words, metavar="TAG,...", help="only stacks with all of these tags")
    stacks.add_argument("--tag-mode", choices=("any", "not", "not-any"), help="another way to match the tags")
    _add_pairs(stacks, "--property", "KEY=VALUE", "only stacks with this id, name, status or action")
    _add_paging(stacks)
    _add_list_format(stacks)

    show = _stack_command(stack, "show", "queries:show_stack", "show a stack")
    show.add_argument("--no-resolve-outputs", action="store_true", help="leave the outputs out")
    _add_format(show)

    outputs = _group(stack, "output", "a stack's outputs")
    _add_list_format(
        _stack_command(outputs, "list", "queries:list_outputs", "list the outputs, without evaluating them")
    )
    output = _stack_command(outputs, "show", "queries:show_output", "show an output")
    output.add_argument("output", nargs="?", metavar="OUTPUT")
    output.add_argument("--all", action="store_true", help="show every output")
    _add_format(output)

    resources = _group(stack, "resource", "a stack's resources")
    listed = _stack_command(resources, "list", "queries:list_resources", "list the resources")
    listed.add_argument("--long", action="store_true", help="show more columns")
    listed.add_argument("-n", "--nested-depth", type=_count, default=0, metavar="DEPTH", help="levels of nested stacks")
    _add_pairs(
        listed, "--filter", "KEY=VALUE", "only those with this name, status, action, type or physical_resource_id"
    )
    _add_list_format(listed, (*_LIST_FORMATS, "dot"))
    resource = _stack_command(resources, "show", "queries:show_resource", "show a resource")
    resource.add_argument("resource", metavar="RESOURCE")
    resource.add_argument(
        "--with-attr", action="append", default=[], metavar="NAME", help="show this attribute, even if hidden"
    )
    _add_format(resource)

    events = _stack_command(
        _group(stack, "event", "a stack's events"), "list", "queries:list_events", "list the events"
    )
    scope = events.add_mutually_exclusive_group()
    scope.add_argument("--resource", metavar="RESOURCE", help="only the events of this resource")
    scope.add_argument("--nested-depth", type=_count, default=0, metavar="DEPTH", help="levels of nested stacks")
    events.add_argument("--follow", action="store_true", help="print new events until interrupted")
    _add_pairs(events, "--filter", "KEY=VALUE", "by resource_name, resource_type, resource_action or resource_status")
    _add_paging(events)
    _add_list_format(events, ("log", *_LIST_FORMATS))

    template = _stack_command(
        _group(stack, "template", "a stack's template"), "show", "queries:show_template", "print it"
    )
    _add_format(template, ("yaml", "json", "table", "value", "shell"))


def _subcommands(parser: ArgumentParser) -> Any:
    return parser.add_subparsers(required=True, metavar="COMMAND", parser_class=ArgumentParser)


def _group(commands: Any, name: str, text: str) -> Any:
    parser = commands.add_parser(name, help=text, description=text)
    _add_common(parser)
    return _subcommands(parser)


def _command(commands: Any, name: str, function: str, text: str) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(name, help=text, description=text)
    parser.set_defaults(command=function, misuse=parser.error)
    _add_common(parser)
    return parser


def _stack_command(commands: Any, name: str, function: str, text: str) -> ArgumentParser:
    parser = _command(commands, name, function, text)
    parser.add_argument("stack", metavar="STACK", help="a name or an id")
    return parser


def _add_common(parser: ArgumentParser) -> None:
    """Every level takes these, so that they may come before or after the command."""
    unset = argparse.SUPPRESS
    parser.add_argument(
        "--state-dir", default=unset, metavar="DIR", help="the folder of the database ($HEAT_LIKE_STATE_DIR)"
    )
    parser.add_argument(
        "--config-file", default=unset, action="append", metavar="FILE", help="read settings from this file"
    )


def _add_values(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-e", "--environment", action="append", default=[], metavar="FILE", help="an environment; later ones win"
    )
    _add_pairs(parser, "--parameter", "KEY=VALUE", "a parameter's value")
    _add_pairs(parser, "--parameter-file", "KEY=FILE", "a parameter whose value is the text of a file")


def _add_pairs(parser: ArgumentParser, flag: str, metavar: str, text: str) -> None:
    parser.add_argument(flag, action="append", type=_pair, default=[], metavar=metavar, help=text)


def _add_paging(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", type=_count, metavar="N", help="at most this many")
    parser.add_argument("--marker", metavar="ID", help="only those after this one")
    parser.add_argument(
        "--sort", action="append", type=_sort_key, default=[], metavar="KEY[:asc|desc]", help="the order"
    )


def _add_format(parser: ArgumentParser, formats: tuple[str, ...] = _ONE_FORMATS) -> Any:
    group = parser.add_argument_group("output format")
    group.add_argument("-f", "--format", choices=formats, default=formats[0], help=f"default: {formats[0]}")
    group.add_argument("-c", "--column", action="append", default=[], help="show only this; may be repeated")
    group.add_argument("--noindent", action="store_true", help="write JSON on one line")
    group.add_argument("--max-width", type=int, default=0, metavar="N", help="the greatest width of a table")
    group.add_argument("--fit-width", action="store_true", help="fit a table to the terminal")
    group.add_argument("--print-empty", action="store_true", help="print a table that has no rows")
    if "shell" in formats:
        group.add_argument("--prefix", default="", help="put this before each shell variable")
    return group


def _add_list_format(parser: ArgumentParser, formats: tuple[str, ...] = _LIST_FORMATS) -> None:
    group = _add_format(parser, formats)
    group.add_argument(
        "--quote", choices=("all", "minimal", "none", "nonnumeric"), default="nonnumeric", help="for CSV"
    )
    group.add_argument("--sort-column", action="append", default=[], metavar="COLUMN", help="sort the rows by this")
    group.add_argument("--sort-ascending", dest="descending", action="store_false", default=False, help="the default")
    group.add_argument("--sort-descending", dest="descending", action="store_true", help="reverse --sort-column")


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key:
        raise argparse.ArgumentTypeError("it takes KEY=VALUE")  # the text may be a secret
    return key, value


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number')
    return int(text)


def _port(text: str) -> int:
    if (port := _count(text)) > 65535:
        raise argparse.ArgumentTypeError("a port is 0 to 65535")
    return port


def _words(text: str) -> list[str]:
    return [word for word in text.split(",") if word]


def _sort_key(text: str) -> tuple[str, bool]:
    key, _, direction = text.partition(":")
    if direction not in ("", "asc", "desc"):
        raise argparse.ArgumentTypeError("the direction is asc or desc")
    return key, direction == "desc"


class _Unsupported(argparse.Action):
    def __call__(self, parser: ArgumentParser, *ignored: Any, **also_ignored: Any) -> None:
        parser.error(f"{self.option_strings[-1]}: {self.help}")


class _Version(argparse.Action):
    def __call__(self, parser: ArgumentParser, *ignored: Any, **also_ignored: Any) -> None:
        from importlib.metadata import version

        print(f"heat-like {version('heat-like')}")
        parser.exit()
