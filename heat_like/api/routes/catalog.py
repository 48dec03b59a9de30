"""Lists the resource types, template versions and functions."""

from typing import Any

from heat_like.api.routes.call import Call, without


def list_types(call: Call) -> Any:
    status = call.choice("support_status", "UNKNOWN", "SUPPORTED", "DEPRECATED", "UNSUPPORTED", "HIDDEN")
    types = call.client.list_resource_types(call.text("name"))
    # Every type is supported, and none names the release of Heat that brought it.
    if status not in (None, "SUPPORTED") or call.text("version"):
        types = []
    return {"resource_types": types if call.flag("with_description") else [row["resource_type"] for row in types]}


def show_type(call: Call) -> Any:
    schema = call.client.show_resource_type(call.path["type"])
    return schema if call.flag("with_description") else without(schema, "description")


def generate_template(call: Call) -> Any:
    return call.client.generate_template(call.path["type"], call.text("template_type") or "cfn")


def list_versions(call: Call) -> Any:
    """Heat's clients and its tests expect only its own languages."""
    versions, wants_all = call.client.list_template_versions(), call.flag("with_tosca")
    return {"template_versions": [version for version in versions if wants_all or version["type"] != "tosca"]}


def list_functions(call: Call) -> Any:
    functions = call.client.list_template_functions(call.path["version"], call.flag("with_condition_func"))
    return {"template_functions": functions}
