"""Reads a service template and its inputs into a request."""

from heat_like.errors import HeatLikeError
from heat_like.plan.request.inputs import StackSource
from heat_like.settings import Limits
from heat_like.sources.gather import gather_template, read_given
from heat_like.sources.names import absolute
from heat_like.template.problems import Report

_VERSION_KEY = "tosca_definitions_version"


def gather_service(path: str, limits: Limits, report: Report) -> StackSource:
    source = gather_template(path, limits, report)
    if _VERSION_KEY not in source["template"] and not report.errors:
        raise HeatLikeError(f"{path} is not a TOSCA service template: it has no {_VERSION_KEY}")
    return source


def read_service(path: str, limits: Limits) -> StackSource:
    source = gather_service(path, limits, report := Report())
    report.raise_errors()
    return source


def with_inputs(source: StackSource, path: str | None, limits: Limits) -> StackSource:
    if path is None:
        return source
    name = absolute(path)
    return {**source, "files": {**source["files"], name: read_given(path, limits)}, "parameter_files": [name]}
