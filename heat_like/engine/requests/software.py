"""Requests that read or change software configs and deployments."""

import time
import uuid
from typing import Any, cast

from heat_like.db.reader import Reader
from heat_like.db.writer import Writer
from heat_like.engine import messages
from heat_like.engine.requests.goals import Goals
from heat_like.engine.stacks.software import server_configs
from heat_like.errors import HeatLikeError
from heat_like.records import Config, ConfigBody, Deployment, DeploymentBody, Signal, timestamp
from heat_like.resources.schema import Fault, List, Map, Property, String, check_fields
from heat_like.resources.software import INPUT_FIELDS, LONGEST_ID, OUTPUTS, shown_config
from heat_like.secrecy import masked_entries
from heat_like.template.problems import INVALID, MALFORMED

_CONFIG_FIELDS: dict[str, Property] = {
    "name": String(""),
    "group": String(""),
    "config": Property(""),
    "inputs": List("", default=[], item=Map("", fields={**INPUT_FIELDS, "value": Property("")})),
    "outputs": OUTPUTS,
    "options": Map("", default={}),
}
_DEPLOYMENT_FIELDS: dict[str, Property] = {
    **dict.fromkeys(("config_id", "server_id", "action", "status", "status_reason"), String("")),
    **dict.fromkeys(("input_values", "output_values"), Map("")),
}


class SoftwareRequests:
    def __init__(self, goals: Goals) -> None:
        self._goals, self._store = goals, goals.store

    def create_config(self, rows: Writer, project: str, fields: messages.ConfigFields) -> messages.Config:
        given = _checked(_CONFIG_FIELDS, fields)
        inputs = [
            {key: value for key, value in port.items() if key != "value" or value is not None}
            for port in given["inputs"]
        ]
        body = ConfigBody(given["config"], inputs, given["outputs"] or [], given["options"])
        config = Config(str(uuid.uuid4()), project, given["name"], given["group"], time.time(), body)
        rows.insert([config])
        return _shown_config(config)

    def list_configs(self, project: str | None, limit: int | None, marker: str | None) -> list[messages.ConfigSummary]:
        """A project of None lists those of all."""
        with self._store.read() as rows:
            after = None
            if marker and (after := rows.config(project, marker) if project else rows.any_config(marker)) is None:
                raise _missing("Software config", marker)
            configs = rows.config_summaries(project, after, limit)
        return [
            {
                "id": one.id,
                "project": one.project,
                "name": one.name,
                "group": one.group,
                "creation_time": timestamp(one.created_at),
            }
            for one in configs
        ]

    def show_config(self, project: str, config_id: str) -> messages.Config:
        with self._store.read() as rows:
            return _shown_config(_find_config(rows, project, config_id))

    def delete_config(self, rows: Writer, project: str, config_id: str) -> None:
        _find_config(rows, project, config_id)
        for deployment in rows.deployments(project, config_id=config_id):
            message = f"Software config with id {config_id} can not be deleted: the deployment {deployment.id} uses it"
            raise HeatLikeError(message, "InvalidRestrictedAction")
        rows.replace_software(Config, project, {config_id: None})

    def server_configs(self, project: str, server_id: str) -> list[messages.Config]:
        with self._store.read() as rows:
            return [_shown_config(config) for config in server_configs(rows, project, server_id)]

    def create_deployment(self, rows: Writer, project: str, fields: messages.DeploymentFields) -> messages.Deployment:
        given = _checked(_DEPLOYMENT_FIELDS, fields)
        if not given["config_id"] or not 0 < len(given["server_id"] or "") <= LONGEST_ID:
            raise HeatLikeError(
                f"a deployment needs a config_id, and a server_id of at most {LONGEST_ID} characters", MALFORMED
            )
        deployment = Deployment(str(uuid.uuid4()), project, given["server_id"], "", time.time(), DeploymentBody())
        _apply(rows, deployment, given)
        rows.insert([deployment])
        return _shown_deployment(deployment)

    def list_deployments(self, project: str, server_id: str | None) -> list[messages.Deployment]:
        """Hidden inputs are masked; they are given to whoever asks for one deployment."""
        with self._store.read() as rows:
            found = rows.deployments(project) if server_id is None else rows.deployments(project, server_id=server_id)
        for deployment in found:
            deployment.body.input_values = masked_entries(deployment.body.input_values, deployment.body.input_secrecy)
        return [_shown_deployment(deployment) for deployment in found]

    def show_deployment(self, project: str, deployment_id: str) -> messages.Deployment:
        with self._store.read() as rows:
            return _shown_deployment(_find_deployment(rows, project, deployment_id))

    def update_deployment(
        self, rows: Writer, project: str, deployment_id: str, fields: messages.DeploymentFields
    ) -> messages.Deployment:
        given = _checked(_DEPLOYMENT_FIELDS, fields)
        deployment = _find_deployment(rows, project, deployment_id)
        _apply(rows, deployment, given)
        deployment.updated_at = time.time()
        self._replace(rows, deployment, deployment)
        return _shown_deployment(deployment)

    def delete_deployment(self, rows: Writer, project: str, deployment_id: str) -> None:
        self._replace(rows, _find_deployment(rows, project, deployment_id), None)

    def _replace(self, rows: Writer, old: Deployment, new: Deployment | None) -> None:
        """A stack may be waiting for the deployment."""
        rows.replace_software(Deployment, old.project, {old.id: new})
        if old.copy_id and (copy := rows.copy(old.copy_id)) and (goal := rows.goal(copy.root_id)).is_pending:
            rows.add_signal(Signal(copy.root_id, copy.id))
            self._goals.attend(rows, goal, old.project)


def _checked(schema: dict[str, Property], fields: Any) -> dict[str, Any]:
    faults: list[Fault] = []
    checked = check_fields(schema, fields, (), faults)
    for fault in faults:
        raise HeatLikeError(f"{'.'.join(map(str, fault.path))}: {fault.error.describe(False)}", INVALID)
    return checked


def _apply(rows: Reader, deployment: Deployment, given: dict[str, Any]) -> None:
    if given["config_id"]:
        deployment.config_id = _find_config(rows, deployment.project, given["config_id"]).id
    for name, value in given.items():
        if value is not None and hasattr(deployment.body, name):
            setattr(deployment.body, name, value)


def _find_config(rows: Reader, project: str, config_id: str) -> Config:
    if (config := rows.config(project, config_id)) is None:
        raise _missing("Software config", config_id)
    return config


def _find_deployment(rows: Reader, project: str, deployment_id: str) -> Deployment:
    if (deployment := rows.deployment(project, deployment_id)) is None:
        raise _missing("Deployment", deployment_id)
    return deployment


def _missing(what: str, wanted_id: str) -> HeatLikeError:
    return HeatLikeError(f"{what} with id {wanted_id} not found", "NotFound")


def _shown_config(config: Config) -> messages.Config:
    return cast(messages.Config, shown_config(config) | {"project": config.project})


def _shown_deployment(deployment: Deployment) -> messages.Deployment:
    body = deployment.body
    return {
        "id": deployment.id,
        "config_id": deployment.config_id,
        "server_id": deployment.server_id,
        "action": body.action,
        "status": body.status,
        "status_reason": body.status_reason,
        "input_values": body.input_values,
        "output_values": body.output_values,
        "creation_time": timestamp(deployment.created_at),
        "updated_time": timestamp(deployment.updated_at) if deployment.updated_at else None,
    }
