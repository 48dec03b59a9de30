"""Reads the flags of a create, an update or a plan into a request."""

from argparse import Namespace

from heat_like.cli.session import Session
from heat_like.rpc.client import StackSource, messages
from heat_like.sources.request import stack_source


def read_source(session: Session, template: str | None, arguments: Namespace, is_new: bool = False) -> StackSource:
    limits = session.settings.limits
    return stack_source(template, arguments, limits, is_new, arguments.public_key_path, arguments.host_parameter)


def read_options(arguments: Namespace) -> messages.StackOptions:
    options: messages.StackOptions = {"with_warnings": True}
    if arguments.timeout is not None:
        options["timeout_mins"] = arguments.timeout
    if arguments.tags is not None:
        options["tags"] = arguments.tags
    return options


def update_options(arguments: Namespace) -> messages.StackOptions:
    arguments.existing |= arguments.converge and arguments.template is None
    if arguments.template is None and not arguments.existing:
        arguments.misuse("give a template with -t, or keep the present one with --existing")
    options = read_options(arguments)
    options["existing"], options["clear_parameters"] = arguments.existing, arguments.clear_parameter
    options["converge"] = arguments.converge
    if arguments.rollback != "keep":
        options["disable_rollback"] = arguments.rollback == "disabled"
    return options
