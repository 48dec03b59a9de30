"""Types that have a server apply a software config, and wait for its report."""

import time
import uuid
from dataclasses import replace
from typing import Any

from heat_like.records import (
    COMPLETE,
    CREATE,
    DELETE,
    FAILED,
    IN_PROGRESS,
    RESUME,
    SUSPEND,
    UPDATE,
    Config,
    ConfigBody,
    Deployment,
    DeploymentBody,
)
from heat_like.resources.contract import Done, NotYet, Progress, ResourceType, Step, StepFailed
from heat_like.resources.facilities import TO_READ_METADATA, TO_SIGNAL, Signalled
from heat_like.resources.schema import Attribute, List, Map, String
from heat_like.resources.software import (
    ACTIONS,
    CONFIG_TRANSPORT,
    LONGEST_ID,
    SIGNAL_TRANSPORTS,
    UNGROUPED,
    agent_metadata,
    collector_settings,
)
from heat_like.secrecy import within
from heat_like.template.evaluator.function import BadValue

_STATUS_CODE = "deploy_status_code"


class SoftwareDeployment(ResourceType):
    """Offers a config with its input values to a server. Each output of the config is an attribute too.

    The server sees a config of its own for each action. The deployment's record in the API says how far it has got.
    """

    has_effects = False
    has_open_attributes = True
    takes_signals = True
    properties = {
        "config": String("The id of the config.", updatable=True),
        "server": String("The id of the server.", required=True),
        "input_values": Map("The values of the config's inputs.", updatable=True),
        "actions": List(
            "The actions that apply the config. A software component names its own.",
            default=list(ACTIONS[:2]),
            item=String("", choices=ACTIONS),
            updatable=True,
        ),
        "name": String("A server applies its configs in the order of these names.", updatable=True),
        "signal_transport": String(
            "Every transport uses the one signal URL, but NO_SIGNAL, which waits for nothing.",
            default="CFN_SIGNAL",
            choices=SIGNAL_TRANSPORTS,
        ),
    }
    attributes = {
        "deploy_stdout": Attribute("What the tool wrote to standard output."),
        "deploy_stderr": Attribute("What the tool wrote to standard error."),
        _STATUS_CODE: Attribute("The tool's exit status."),
    }

    def validate(self, properties: dict[str, Any]) -> None:
        if len(properties["server"]) > LONGEST_ID:
            raise BadValue(f"the id of a server has at most {LONGEST_ID} characters")

    def must_replace(self, data: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> bool:
        """A new value of an input that the config marks `replace_on_change` replaces it too."""
        before, after = old.get("input_values") or {}, new["input_values"] or {}
        watched = data.get("replace_on_change", ())
        return any(not isinstance(after, dict) or before.get(name) != after.get(name) for name in watched)

    def create(self, step: Step) -> Progress:
        step.physical_id = str(uuid.uuid4())
        return self._deploy(step, CREATE)

    def update(self, step: Step) -> Progress:
        return self._deploy(step, UPDATE)

    def suspend(self, step: Step) -> Progress:
        return self._deploy(step, SUSPEND)

    def resume(self, step: Step) -> Progress:
        return self._deploy(step, RESUME)

    def delete(self, step: Step) -> Progress:
        config_id = step.properties["config"]
        is_possible = not config_id or step.engine.config(config_id)
        progress = self._deploy(step, DELETE) if is_possible else Done()
        return progress if isinstance(progress, NotYet) else self._withdraw(step)

    def poll_create(self, step: Step) -> Progress:
        if (deployment := step.engine.deployment(str(step.physical_id))) is None:
            raise StepFailed("its software deployment was deleted")
        body = deployment.body
        if body.status == FAILED:
            raise StepFailed(f"Deployment to server failed: {body.status_reason}")
        if body.status != COMPLETE:
            return NotYet(waiting_for=f"a signal from the server {deployment.server_id}")
        return Done(data=step.data | {"output_values": body.output_values})

    poll_update = poll_suspend = poll_resume = poll_create

    def poll_delete(self, step: Step) -> Progress:
        if step.engine.deployment(str(step.physical_id)) and isinstance(progress := self.poll_create(step), NotYet):
            return progress
        return self._withdraw(step)

    def cancel(self, step: Step) -> None:
        if deployment := step.engine.deployment(str(step.physical_id)):
            self._record(step, deployment, status=FAILED, status_reason="Deployment cancelled")

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        """Nothing is offered to the server until the next action, or it would apply the config again."""
        outputs = step.data.get("output_values")
        data = _kept_of(self._source(step)) | {"output_values": outputs if isinstance(outputs, dict) else None}
        return Done(step.physical_id or str(uuid.uuid4()), data)

    def check_signal(self, body: Any) -> None:
        if not isinstance(body or {}, dict):
            raise BadValue("a signal is a map of output values")

    def signal(self, step: Step, body: Any) -> Signalled:
        deployment, body = step.engine.deployment(str(step.physical_id)), body or {}
        if deployment is None or deployment.body.status != IN_PROGRESS:
            return Signalled("ignored: the deployment is not in progress")
        values = {name: body[name] for name in step.data["outputs"] if name in body}
        values |= {name: body.get(name) for name in self.attributes}
        # A script may print its secrets, so the reason names an error output and does not quote it.
        faults = [f"{name} is set" for name in step.data["error_outputs"] if body.get(name)]
        if (code := body.get(_STATUS_CODE)) and str(code) != "0":
            faults.append(f"{_STATUS_CODE} : Deployment exited with non-zero status code: {str(code)[:20]}")
        status, reason = (FAILED, ", ".join(faults)) if faults else (COMPLETE, "Outputs received")
        self._record(step, deployment, status=status, status_reason=reason, output_values=values)
        verdict = "failed" if faults else "succeeded"
        return Signalled(f"deployment {deployment.id} {verdict}", step.data | {"output_values": values})

    def attribute(self, step: Step, name: str) -> Any:
        if name not in self.attributes and name not in step.data.get("outputs", ()):
            raise StepFailed("its config has no such output")
        return (step.data.get("output_values") or {}).get(name)

    def content(self, step: Step, source: ConfigBody, values: dict[str, Any]) -> Any:
        """The config as the server gets it."""
        return source.config

    def _deploy(self, step: Step, action: str) -> Progress:
        engine, properties, source = step.engine, step.properties, self._source(step)
        deployment_id, data = str(step.physical_id), step.data | _kept_of(source)
        if action not in _actions(source, properties):
            return Done(deployment_id, data)
        old, derived = engine.deployment(deployment_id), self._derived(step, source, action)
        if old and action == UPDATE and old.body.status == COMPLETE and _is_same(engine.config(old.config_id), derived):
            return Done(deployment_id, data)
        if old:
            engine.put_config(old.config_id, None)
        engine.put_config(derived.id, derived)
        body = DeploymentBody(action, IN_PROGRESS, "Deploy data available", properties["input_values"] or {})
        body.input_secrecy = within(step.secrecy, "input_values")
        if properties["signal_transport"] == "NO_SIGNAL":
            body.status, body.status_reason = COMPLETE, "Not waiting for outputs signal"
        created_at, updated_at = (old.created_at, derived.created_at) if old else (derived.created_at, None)
        engine.put_deployment(
            deployment_id,
            Deployment(deployment_id, derived.project, properties["server"], derived.id, created_at, body, updated_at),
        )
        if body.status == COMPLETE:
            return Done(deployment_id, data)
        return NotYet(deployment_id, data, waiting_for=f"a signal from the server {properties['server']}")

    def _source(self, step: Step) -> Config:
        if not (config_id := step.properties["config"]):
            return Config("", step.engine.stack.project, step.physical_name, UNGROUPED, 0, ConfigBody(""))
        if (config := step.engine.config(config_id)) is None:
            raise StepFailed(f"there is no software config {config_id}")
        return config

    def _derived(self, step: Step, source: Config, action: str) -> Config:
        given, stack = step.properties["input_values"] or {}, step.engine.stack
        inputs: list[dict[str, Any]] = [
            entry | {"value": given.get(entry["name"], entry.get("default"))} for entry in source.body.inputs
        ]
        own = {
            "deploy_server_id": step.properties["server"],
            "deploy_action": action,
            "deploy_stack_id": f"{stack.name}/{stack.id}",
            "deploy_resource_name": step.name,
            "deploy_signal_transport": step.properties["signal_transport"],
        }
        if step.properties["signal_transport"] != "NO_SIGNAL":
            own |= {"deploy_signal_id": step.engine.url(TO_SIGNAL), "deploy_signal_verb": "POST"}
        declared = {entry["name"] for entry in inputs}
        undeclared = {name: value for name, value in given.items() if name not in declared}
        inputs += [{"name": name, "type": "String", "value": value} for name, value in (undeclared | own).items()]
        content = self.content(step, source.body, {entry["name"]: entry["value"] for entry in inputs})
        body = replace(
            source.body, config=content, inputs=inputs, is_hidden=source.body.is_hidden or bool(step.secrecy)
        )
        name = step.properties["name"] or source.name
        return Config(str(uuid.uuid4()), stack.project, name, source.group, time.time(), body)

    def _record(self, step: Step, deployment: Deployment, **fields: Any) -> None:
        changed = replace(deployment, body=replace(deployment.body, **fields), updated_at=time.time())
        step.engine.put_deployment(deployment.id, changed)

    def _withdraw(self, step: Step) -> Done:
        if deployment := step.engine.deployment(str(step.physical_id)):
            step.engine.put_config(deployment.config_id, None)
            step.engine.put_deployment(deployment.id, None)
        return Done()


def _kept_of(source: Config) -> dict[str, Any]:
    """What signals and updates need to know of the config, which may be gone by then."""
    body = source.body
    return {
        "outputs": [entry["name"] for entry in body.outputs],
        "error_outputs": [entry["name"] for entry in body.outputs if entry["error_output"]],
        "replace_on_change": [entry["name"] for entry in body.inputs if entry["replace_on_change"]],
    }


def _actions(source: Config, properties: dict[str, Any]) -> list[str]:
    if source.group != "component" or not isinstance(source.body.config, dict):
        return list(properties["actions"])
    return [action for entry in source.body.config.get("configs", ()) for action in entry.get("actions", ())]


def _is_same(applied: Config | None, derived: Config) -> bool:
    def essence(config: Config) -> tuple[Any, ...]:
        inputs = {entry["name"]: entry.get("value") for entry in config.body.inputs}
        inputs |= {"deploy_action": None, "deploy_signal_id": None}
        return config.name, config.group, config.body.config, config.body.options, config.body.outputs, inputs

    return applied is not None and essence(applied) == essence(derived)


class StructuredDeployment(SoftwareDeployment):
    """A deployment of a structured config, in which `{get_input: NAME}` stands for an input's value."""

    properties = {
        **SoftwareDeployment.properties,
        "input_key": String("The key to use in place of get_input.", default="get_input"),
        "input_values_validate": String(
            "STRICT fails on an input without a value; LAX gives null.", default="LAX", choices=("LAX", "STRICT")
        ),
    }

    def content(self, step: Step, source: ConfigBody, values: dict[str, Any]) -> Any:
        key, is_strict = step.properties["input_key"], step.properties["input_values_validate"] == "STRICT"

        def filled(snippet: Any) -> Any:
            if isinstance(snippet, list):
                return [filled(item) for item in snippet]
            if not isinstance(snippet, dict):
                return snippet
            if len(snippet) != 1 or not isinstance(name := snippet.get(key), str):
                return {field: filled(item) for field, item in snippet.items()}
            if is_strict and name not in values:
                raise StepFailed(
                    f"the config reads an input that has no value{'' if source.is_hidden else f': {name}'}"
                )
            return values.get(name)

        return filled(source.config or {})


class DeployedServer(ResourceType):
    """A server that exists already, and fetches its deployments with os-collect-config."""

    has_effects = False
    properties = {
        "name": String("Its name.", updatable=True),
        "metadata": Map("Accepted for Heat's templates; it has no effect.", updatable=True),
        "software_config_transport": CONFIG_TRANSPORT,
        "deployment_swift_data": Map("Accepted for Heat's templates; it has no effect.", default={}, updatable=True),
    }
    attributes = {
        "name": Attribute("Its name."),
        "os_collect_config": Attribute("The settings to give os-collect-config on the server.", hidden=True),
    }

    def create(self, step: Step) -> Progress:
        return self.adopt(step, {})

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        return Done(step.physical_id or str(uuid.uuid4()), {"url": step.engine.url(TO_READ_METADATA)})

    def attribute(self, step: Step, name: str) -> Any:
        if name == "name":
            return step.properties["name"] or step.physical_name
        return collector_settings(step.data.get("url"))

    def metadata(self, step: Step) -> dict[str, Any]:
        return agent_metadata(step.engine, str(step.physical_id), collector_settings(step.data.get("url")))
