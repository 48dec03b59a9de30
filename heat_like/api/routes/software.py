"""Software configs, and their deployments to servers."""

from typing import Any

from heat_like.api import bodies
from heat_like.api.routes.call import Call, without
from heat_like.rpc.client import messages


def list_configs(call: Call) -> Any:
    all_projects = call.wants_all_projects("software_configs:global_index")
    configs = call.client.list_configs(call.number("limit"), call.text("marker"), all_projects)
    return {"software_configs": configs if all_projects else [without(config, "project") for config in configs]}


def create_config(call: Call) -> Any:
    fields: messages.ConfigFields = bodies.fields(
        call.body, name=str, group=str, inputs=list, outputs=list, options=dict
    )
    fields["config"] = call.body.get("config")
    return {"software_config": without(call.client.create_config(fields), "project")}


def show_config(call: Call) -> Any:
    return {"software_config": without(call.client.show_config(call.path["config"]), "project")}


def delete_config(call: Call) -> None:
    call.client.delete_config(call.path["config"])


def list_deployments(call: Call) -> Any:
    return {"software_deployments": call.client.list_deployments(call.text("server_id"))}


def server_metadata(call: Call) -> Any:
    return {"metadata": [without(config, "project") for config in call.client.list_server_configs(call.path["server"])]}


def create_deployment(call: Call) -> Any:
    fields = _deployment_fields(call.body)
    fields["config_id"] = bodies.required(call.body, "config_id", str)
    fields["server_id"] = bodies.required(call.body, "server_id", str)
    return {"software_deployment": call.client.create_deployment(fields)}


def show_deployment(call: Call) -> Any:
    return {"software_deployment": call.client.show_deployment(call.path["deployment"])}


def update_deployment(call: Call) -> Any:
    return {
        "software_deployment": call.client.update_deployment(call.path["deployment"], _deployment_fields(call.body))
    }


def delete_deployment(call: Call) -> None:
    call.client.delete_deployment(call.path["deployment"])


def _deployment_fields(body: bodies.Body) -> messages.DeploymentFields:
    fields: messages.DeploymentFields = bodies.fields(
        body, config_id=str, action=str, status=str, status_reason=str, input_values=dict, output_values=dict
    )
    return fields
