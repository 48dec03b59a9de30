"""`tosca outputs` and `tosca info`."""

import os
from argparse import Namespace
from typing import Any

from heat_like.cli.main import FAILURE
from heat_like.cli.terminal import tell
from heat_like.cli.tosca.console import write_document
from heat_like.cli.tosca.project import Project, open_project
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import messages
from heat_like.settings import Limits
from heat_like.sources import csar
from heat_like.template.loading.document import decode, load_map

_CSAR_KEYS = ("Name", "Content-Type", "TOSCA-Meta-File-Version", "CSAR-Version", "Created-By", csar.ENTRY_KEY)
_TEMPLATE_KEYS = ("template_name", "template_author", "template_version")
_NO_INFO = {
    "service_template": None,
    "content_root": None,
    "inputs": None,
    "status": None,
    "csar_metadata": None,
    "service_template_metadata": None,
    "csar_valid": False,
}


def outputs(arguments: Namespace) -> int:
    with open_project(arguments, changes=False) as project:
        found = _outputs_of(project)
    document, status = {}, 0
    for output in found:
        description = "" if output["description"] == messages.NO_DESCRIPTION else output["description"]
        document[output["output_key"]] = {"description": description, "value": output["output_value"]}
        if fault := output.get("output_error"):
            # Before all nodes are deployed, an output may well lack what it reads.
            status = FAILURE if project.status == "deployed" else 0
            tell(f'{"error" if status else "warning"}: the output "{output["output_key"]}" has no value: {fault}')
    write_document(document, arguments)
    return status


def info(arguments: Namespace) -> None:
    with open_project(arguments, changes=False) as project:
        described = (
            _describe_given(arguments.csar, project.limits) if arguments.csar else _describe(".", project.limits)
        )
        write_document(_NO_INFO | described | _describe_deployment(project), arguments)


def _outputs_of(project: Project) -> list[messages.Output]:
    if project.stack is None:
        tell(project.nothing_deployed)
        return []
    return project.client.list_outputs(project.id, with_values=True)


def _describe_deployment(project: Project) -> dict[str, Any]:
    if project.opera and project.is_operas:
        return {"service_template": project.opera.root_file, "inputs": project.inputs(), "status": project.status}
    if project.stack is None:
        return {}
    described = {"inputs": project.client.show_environment(project.id)["parameters"], "status": project.status}
    if (origin := project.origin) is None:
        return described | {"service_template": project.stored_source()["template_name"]}
    if origin.entry is not None:
        described |= _csar(origin.path, origin.meta, project.client.show_template(project.id))
        return described | {"service_template": os.path.join(origin.path, origin.entry)}
    return described | {"service_template": origin.typed}


def _describe_given(path: str, limits: Limits) -> dict[str, Any]:
    if csar.open_files(path, limits) is None:
        raise HeatLikeError(f"{path} is neither a zip nor a folder" if os.path.exists(path) else f"there is no {path}")
    try:
        return _read_csar(path, limits)
    except HeatLikeError as error:
        tell(f"warning: {error.message}")
        return {}


def _describe(path: str, limits: Limits) -> dict[str, Any]:
    try:
        return _read_csar(path, limits)
    except HeatLikeError:
        return {}


def _read_csar(path: str, limits: Limits) -> dict[str, Any]:
    """Valid means what the specification asks for, which is more than a deploy needs."""
    package = csar.open_package(path, limits)
    assert package is not None
    if not package.meta and len(csar.top_yaml_files(package)) > 1:
        raise HeatLikeError(f"{path} has no TOSCA.meta, so as a CSAR it may have only one YAML file in its root")
    try:
        content = package.read(package.entry, 4 * limits.max_file_size + 1)[0]
    except OSError as error:
        raise HeatLikeError(f"cannot read {package.entry}: {error.strerror}") from None
    template = load_map(decode(content, package.entry), package.entry, limits, "a service template").data
    described = _csar(path, package.meta, template)
    if not (package.meta or described["service_template_metadata"]):
        raise HeatLikeError(f"{path} has no TOSCA.meta, so as a CSAR it needs metadata in its template")
    return described | {"service_template": os.path.relpath(package.entry, package.root)}


def _csar(root: str, meta: dict[str, str], template: dict[str, Any]) -> dict[str, Any]:
    return {
        "content_root": root,
        "csar_metadata": _chosen(meta, _CSAR_KEYS),
        "service_template_metadata": _chosen(template.get("metadata"), _TEMPLATE_KEYS),
        "csar_valid": True,
    }


def _chosen(values: Any, keys: tuple[str, ...]) -> dict[str, str | None] | None:
    if not (values and isinstance(values, dict)):
        return None
    return {key: None if values.get(key) is None else str(values[key]) for key in keys}
