"""Reads a template, its environments, and every file that they name, into one request."""

import os
import re
from argparse import Namespace
from functools import partial
from urllib.parse import unquote, urlsplit

from heat_like.cli.terminal import absolute
from heat_like.errors import HeatLikeError
from heat_like.plan.gathering import Gatherer, cause_of, is_remote
from heat_like.plan.inputs import StackSource
from heat_like.settings import Limits
from heat_like.template.document import decode
from heat_like.template.problems import Report

_FETCH_SECONDS = 30


def gather(template: str | None, arguments: Namespace, limits: Limits, report: Report) -> StackSource:
    """A file named on the command line must be readable. Faults in the others go to `report`."""
    files: dict[str, str] = {}
    gatherer = Gatherer(files, partial(_read, limits=limits), limits, report, reads_local_files=True)
    source: StackSource = {"files": files, "directory": os.getcwd()}
    if template is not None:
        name, text = absolute(template), read_given(template, limits)
        source["template_name"], source["template"] = name, text
        gatherer.scan_template(name, text)
    source["environment_files"] = [absolute(path) for path in arguments.environment]
    for path, name in zip(arguments.environment, source["environment_files"], strict=True):
        files[name] = read_given(path, limits)
        gatherer.scan_environment(name, files[name])
    gatherer.scan_pending()
    from_files = {key: re.sub("\r\n?", "\n", read_given(path, limits)) for key, path in arguments.parameter_file}
    source["parameters"] = from_files | dict(arguments.parameter)
    return source


def read_given(path: str, limits: Limits) -> str:
    try:
        return _read(absolute(path), limits)
    except (OSError, ValueError) as error:
        raise HeatLikeError(f"cannot read {path}: {cause_of(error)}") from None


def _read(name: str, limits: Limits) -> str:
    most = limits.max_file_size * 4  # the widest encoding
    if is_remote(name):
        content = _fetch(name, most + 1)
    else:
        with open(unquote(urlsplit(name).path) if name.startswith("file://") else name, "rb") as file:
            content = file.read(most + 1)
    if len(content) > most:
        raise HeatLikeError(f"{name} is larger than {limits.max_file_size} characters ([limits] max_file_size)")
    return decode(content, name)


def _fetch(url: str, most: int) -> bytes:
    import http.client
    import urllib.request

    try:
        with urllib.request.urlopen(url, timeout=_FETCH_SECONDS) as reply:
            return bytes(reply.read(most))
    except http.client.HTTPException as error:
        raise OSError(0, f"{type(error).__name__}: {error}") from None
