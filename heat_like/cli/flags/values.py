"""Reads the values of flags."""

import argparse


def names_a_server(arguments: argparse.Namespace) -> bool:
    """A REST server, or the broker of a cluster."""
    return any(value is not None for value in (arguments.url, arguments.os_cloud, arguments.transport_url))


def check_file_or_stack(arguments: argparse.Namespace) -> None:
    """For a command that takes a FILE or --stack: each has flags that would do nothing for the other."""
    if arguments.stack is None:
        if names_a_server(arguments):
            arguments.misuse("a file is read with no server: --url, --os-cloud and --transport-url go with --stack")
    elif arguments.environment or arguments.parameter or arguments.parameter_file or arguments.provider:
        arguments.misuse("a stack has its own values: -e, --parameter, --parameter-file and --provider go with a FILE")


def pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key:
        raise argparse.ArgumentTypeError("it takes KEY=VALUE")  # the text may be a secret
    return key, value


def count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number')
    return int(text)


def port(text: str) -> int:
    if (port := count(text)) > 65535:
        raise argparse.ArgumentTypeError("a port is 0 to 65535")
    return port


def words(text: str) -> list[str]:
    return [word for word in text.split(",") if word]


def sort_key(text: str) -> tuple[str, bool]:
    key, _, direction = text.partition(":")
    if direction not in ("", "asc", "desc"):
        raise argparse.ArgumentTypeError("the direction is asc or desc")
    return key, direction == "desc"


def resource_path(text: str) -> list[str]:
    if not all(names := text.split("/")):
        raise argparse.ArgumentTypeError(f'"{text}" is not a resource\'s name, or names joined by slashes')
    return names
