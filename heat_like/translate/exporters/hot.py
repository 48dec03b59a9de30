"""The export to HOT. Operations are software deployments, which the agents in a server's image carry out."""

import hashlib
import json
from collections.abc import Collection
from typing import Any

from heat_like.template.evaluator.function import BadValue
from heat_like.template.hot.versions import Hot20180831
from heat_like.template.problems import Report
from heat_like.translate.exporters.agent_script import agent_script
from heat_like.translate.exporters.contract import Exporter, Request
from heat_like.translate.exporters.stacks import RUNS_ELSEWHERE, Names, StackWriter, interleaved
from heat_like.translate.exporters.writing import as_yaml, comment
from heat_like.translate.mapping.lowering import REFERENCE
from heat_like.translate.steps import Host, Operation, Resource, Step, Translation, Variable
from heat_like.translate.values import Attribute, Call, Input, Value, is_plain

_CONSTRAINTS = {"flavor": "nova.flavor", "image": "glance.image", "network": "neutron.network", "port": "neutron.port"}


class Hot(Exporter):
    providers = ("openstack",)
    uses_ssh = False

    def export(self, translation: Translation, request: Request, report: Report) -> str:
        return _Writer(translation, request, report).template()


class _Writer(StackWriter):
    title = "HOT"

    def template(self) -> str:
        self._names, self._resource_names = Names("_"), Names("_")
        for name in self.translation.inputs:  # they keep their names
            self._names.of(Input(name), name)
        for name in self.steps:
            self._resource_names.of(name, name)
        self._servers = {step.server for step in self.steps.values() if isinstance(step, Host)}
        resources: dict[str, Any] = {}
        for step in self.steps.values():
            if isinstance(step, Resource):
                agent = {"user_data_format": "SOFTWARE_CONFIG"} if step.name in self._servers else {}
                resources[step.name] = self._resource(step, step.type, step.arguments | agent)
            elif isinstance(step, Operation):
                resources |= self._deployment(step)
        outputs = {
            name: ({"description": description} if description else {}) | {"value": value}
            for name, (value, description) in self.outputs().items()
        }
        sections = {
            "description": self.translation.description,
            "parameters": self.parameters,
            "resources": resources,
            "outputs": outputs,
        }
        document = {"heat_template_version": Hot20180831.version}
        return comment(self.head()) + as_yaml(document | {key: value for key, value in sections.items() if value})

    def is_written(self, step: Step) -> bool:
        return isinstance(step, Resource | Operation)

    def check_map(self, keys: Collection[str]) -> None:
        if len(keys) == 1 and (key := next(iter(keys))) in Hot20180831.functions:
            raise BadValue("a map with the one key {} would be a call", key)

    def parameter(self, key: object, name: str, variable: Variable, lookup: tuple[str, str] | None = None) -> Any:
        name, value = self._names.of(key, name), variable.value
        kinds = {bool: "boolean", int: "number", float: "number", list: "json", dict: "json"}
        declared: dict[str, Any] = {
            "type": kinds.get(type(value), "string") if variable.kind == "any" else variable.kind
        }
        declared |= {"description": variable.description} if variable.description else {}
        declared |= {"hidden": True} if variable.is_hidden else {"default": value} if variable.has_value else {}
        if lookup and lookup[0] in _CONSTRAINTS and lookup[1] == "id":
            declared["constraints"] = [{"custom_constraint": _CONSTRAINTS[lookup[0]]}]
        self.parameters[name] = declared
        return {"get_param": name}

    def attribute(self, read: Attribute, path: list[Any]) -> Any:
        return {"get_resource": read.step} if read.name == REFERENCE else {"get_attr": [read.step, read.name, *path]}

    def call(self, name: str, arguments: list[Value]) -> Any:
        if name == "pick" and isinstance(arguments[0], Input):
            return {"get_param": [self.written(arguments[0])["get_param"], *arguments[1:]]}
        if name == "concat":
            return self._joined(arguments)
        if name == "join" and isinstance(arguments[0], list):
            return self._joined(interleaved(arguments))
        written = self.written(arguments)
        if name == "token" and isinstance(arguments[1], str) and len(arguments[1]) == 1:
            return {"str_split": [written[1], written[0], written[2]]}
        if name == "join":
            return _yaql("$.data[0].select(str($)).join($.data[1])", [*written, ""][:2])
        if name == "first":  # a deployment gives empty text for an output that was not written
            return _yaql('$.data.where($ != null and $ != "").first(null)', written)
        if name == "pick":
            return _yaql("$.data[0]" + "".join(f"[$.data[{index}]]" for index in range(1, len(written))), written)
        raise BadValue("token needs one character as its separator, written in the template")

    def _joined(self, pieces: list[Value]) -> Any:
        """list_join takes no numbers. The marks are ones that no piece holds."""
        texts = [
            piece if isinstance(piece, str) else json.dumps(piece) if is_plain(piece) else None for piece in pieces
        ]
        mark = "value"
        while mark in "".join(filter(None, texts)):
            mark = f"value_{hashlib.sha256(mark.encode()).hexdigest()[:6]}"
        marks = {index: f"<{mark}{index}>" for index, text in enumerate(texts) if text is None}
        template = "".join(marks[index] if text is None else text for index, text in enumerate(texts))
        return {"str_replace": {"template": template, "params": {marks[i]: self.written(pieces[i]) for i in marks}}}

    def _resource(self, step: Step, type_name: str, values: dict[str, Value]) -> dict[str, Any]:
        own = {"type": type_name, "depends_on": self.waited_for(step), "properties": self.properties(step, values)}
        return {key: value for key, value in own.items() if value}

    def _deployment(self, step: Operation) -> dict[str, Any]:
        host = self.steps.get(step.host or "")
        try:
            if not isinstance(host, Host) or host.server is None:
                raise BadValue("it runs on no server of the stack")
            script = agent_script(step)
        except BadValue as error:
            cause = error.describe(False)
            self.report.error(step.problem(f"HOT cannot express {step.label}: {cause}", hint=RUNS_ELSEWHERE))
            return {}
        # The agent passes them as environment variables, so they must be text.
        inputs = {name: _as_text(value) for name, value in step.inputs.items() if value is not None}
        config = {
            "group": "script",
            "inputs": [{"name": name} for name in inputs],
            "outputs": [{"name": name} for name in step.outputs],
            "config": script,
        }
        name = self._resource_names.of((step.name, "config"), f"{step.name}_config")
        deployment = {
            "server": Attribute(host.server, REFERENCE),
            "actions": ["DELETE"] if step.is_undoing else ["CREATE", "UPDATE"],
            **({"input_values": inputs} if inputs else {}),
        }
        written = self._resource(step, "OS::Heat::SoftwareDeployment", deployment)
        written["properties"]["config"] = {"get_resource": name}
        properties = {key: value for key, value in config.items() if value}
        return {name: {"type": "OS::Heat::SoftwareConfig", "properties": properties}, step.name: written}


def _as_text(value: Value) -> Value:
    if is_plain(value):
        return value if isinstance(value, str) else json.dumps(value)
    return Call("concat", [value])


def _yaql(expression: str, data: Any) -> dict[str, Any]:
    return {"yaql": {"expression": expression, "data": data}}
