"""Reads the values of flags."""

import argparse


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
