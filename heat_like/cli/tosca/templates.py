"""Chooses between the template on the command line, the files on disk and the stored copy of them."""

import os
from collections.abc import Callable
from typing import TypeVar

from heat_like.cli.terminal import tell
from heat_like.cli.tosca.origin import Origin
from heat_like.cli.tosca.project import Project
from heat_like.cli.tosca.sources import read_service, with_inputs
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import StackSource
from heat_like.template.limits.budget import Budget
from heat_like.template.problems import TemplateError
from heat_like.template.template import load_template

_Result = TypeVar("_Result")


def read_template(project: Project, path: str) -> tuple[StackSource, Origin]:
    source = read_service(path, project.limits)
    return source, Origin.of(path, source, project.folder, project.limits)


def to_deploy(project: Project, path: str | None, inputs: str | None) -> tuple[StackSource, Origin | None]:
    """As in opera, the last template and the last inputs stand in for those that are left out."""
    source, origin = read_template(project, path) if path else _last_template(project)
    if inputs is None and (earlier := project.inputs()):
        text = source["template"]
        if isinstance(text, str):
            template = load_template(text, source["template_name"], project.limits)
            declared = template.parameters_with(source["files"], Budget(project.limits))
            earlier = {name: value for name, value in earlier.items() if name in declared}
        source["parameters"] = earlier
    return with_inputs(source, inputs, project.limits), origin


def with_edits(project: Project, request: Callable[[StackSource | None], _Result]) -> _Result:
    """People mend a playbook and try again. The request gets the files on disk if they have changed, else None."""
    origin = project.origin
    if origin is None or origin.is_unchanged(project.folder):
        return request(None)
    path = origin.present_path(project.folder)
    if not os.path.exists(path):
        _warn_of_stored_copy(origin, "is gone")
        return request(None)
    try:
        source = read_service(path, project.limits)
    except HeatLikeError as error:
        _warn_of_stored_copy(origin, f"cannot be used now: {_brief(error)}")
        return request(None)
    if path == origin.path and (gone := origin.gone_files()):
        tell(f"warning: the stored copy is used of what is gone: {', '.join(map(os.path.relpath, gone[:10]))}")
    try:
        return request(source)
    except HeatLikeError as error:
        result = request(None)  # raises if the fault was not the template's
        _warn_of_stored_copy(origin, f"cannot be used now: {_brief(error)}")
        return result


def _last_template(project: Project) -> tuple[StackSource, Origin | None]:
    if project.opera and project.is_operas:
        return read_template(project, project.opera.template())
    if project.stack is None:
        raise HeatLikeError(f"give a service template or a CSAR: none has been deployed in {project.typed_folder}")
    if (last := project.origin) and os.path.exists(path := last.present_path(project.folder)):
        source, origin = read_template(project, path)
        origin.typed = last.typed
        return source, origin
    if last:
        _warn_of_stored_copy(last, "is gone")
    return project.stored_source(), last


def _warn_of_stored_copy(origin: Origin, cause: str) -> None:
    tell(f"warning: the stored copy is used, as {origin.typed} {cause}")


def _brief(error: HeatLikeError) -> str:
    return error.problems[0].brief() if isinstance(error, TemplateError) else error.message.partition("\n")[0]
