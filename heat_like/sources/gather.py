"""Reads a template, its environments, and every file that they name, into one request."""

import os
import re
from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol
from urllib.parse import unquote, urlsplit

from heat_like.errors import HeatLikeError
from heat_like.plan.request.gathering import Gatherer, cause_of, is_remote
from heat_like.plan.request.inputs import StackSource
from heat_like.settings import Limits
from heat_like.sources.csar import Package, open_package, too_large
from heat_like.sources.names import absolute
from heat_like.template.loading.document import decode
from heat_like.template.loading.files import META_FILES
from heat_like.template.problems import Report

_FETCH_SECONDS = 30


class Values(Protocol):
    """What goes with a template, under the names of the command line's flags."""

    environment: Sequence[str]
    parameter: Sequence[tuple[str, Any]]
    parameter_file: Sequence[tuple[str, str]]
    provider: str | None


def gather(
    template: str | None, values: Values, limits: Limits, report: Report, in_current_folder: bool = False
) -> StackSource:
    """A file that the user names must be readable. Faults in the others go to `report`."""
    source: StackSource = {"files": {}, "directory": os.getcwd()}
    if template is not None:
        source = gather_template(template, limits, report, in_current_folder or bool(values.provider))
    files = source["files"]
    gatherer = _gatherer(files, Package("", limits), report)
    source["environment_files"] = [absolute(path) for path in values.environment]
    for path, name in zip(values.environment, source["environment_files"], strict=True):
        files[name] = read_given(path, limits)
        gatherer.scan_environment(name, files[name])
    gatherer.scan_pending()
    from_files = {key: re.sub("\r\n?", "\n", read_given(path, limits)) for key, path in values.parameter_file}
    source["parameters"] = from_files | dict(values.parameter)
    return source


def gather_template(path: str, limits: Limits, report: Report, in_current_folder: bool = False) -> StackSource:
    """A template or a CSAR, with all the files that it names."""
    name, files = absolute(path), dict[str, str]()
    if package := open_package(path, limits):
        # That file tells the static pass where the top of the CSAR is.
        name, files[f"{package.root}/{META_FILES[0]}"] = package.entry, ""
        try:
            text = _read(name, limits, package)
        except OSError as error:
            raise HeatLikeError(f"cannot read {name}: {cause_of(error)}") from None
    else:
        text = read_given(path, limits)
    gatherer = _gatherer(files, package or Package("", limits), report, in_current_folder and not package)
    gatherer.scan_template(name, text)
    gatherer.scan_pending()
    return {"files": files, "directory": os.getcwd(), "template_name": name, "template": text}


def read_given(path: str, limits: Limits) -> str:
    try:
        return _read(absolute(path), limits)
    except (OSError, ValueError) as error:
        raise HeatLikeError(f"cannot read {path}: {cause_of(error)}") from None


def _gatherer(files: dict[str, str], package: Package, report: Report, in_current_folder: bool = False) -> Gatherer:
    read = partial(_read, limits=package.limits, package=package)
    return Gatherer(
        files, read, package.limits, report, True, partial(_read_artifact, package=package), in_current_folder
    )


def _read_artifact(name: str, package: Package) -> dict[str, str]:
    from heat_like.template.tosca.files.packing import TOO_LARGE, pack_file

    limits, size = package.limits, 0

    def packed(key: str) -> str:
        nonlocal size
        most = limits.max_file_size + 1
        content, is_executable = (_fetch(key, most), False) if is_remote(key) else package.read(key, most)
        if (size := size + len(content)) > limits.max_archive_size:
            raise too_large(name, limits)
        text = pack_file(content, is_executable)
        return text if max(len(content), len(text)) < most else TOO_LARGE

    try:
        return {name: packed(name)}
    except IsADirectoryError:
        return {key: packed(key) for key in package.files_in(name)}


def _read(name: str, limits: Limits, package: Package | None = None) -> str:
    most = limits.max_file_size * 4  # the widest encoding
    if is_remote(name):
        content = _fetch(name, most + 1)
    elif package and package.is_zip:
        content = package.read(name, most + 1)[0]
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
