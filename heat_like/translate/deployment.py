"""A translated topology as the resources and outputs of a stack."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from heat_like.template.definitions import Definitions, OutputDefinition, ResourceDefinition
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.nodes import ListNode, Literal, MapNode, Node, Unknown
from heat_like.template.evaluator.references import GetAttribute, GetResource
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, Report
from heat_like.template.tosca.compiled.specs import LOGIN_STEP, OPERATION_STEP
from heat_like.template.tosca.topology import Topology
from heat_like.translate.dialect import Clouni
from heat_like.translate.functions import FUNCTIONS
from heat_like.translate.mapping.lowering import REFERENCE, lowered
from heat_like.translate.mapping.provider import load_provider
from heat_like.translate.steps import Host, Lookup, Operation, Resource, Step, Translation, pace
from heat_like.translate.topology.supply import PUBLIC
from heat_like.translate.translator import Options, translate
from heat_like.translate.values import Attribute, Call, PublicKey, Secret, Value, parts

_LONGEST_PREFIX = 120
_NO_KEY = "Give one with --public-key-path."


class Deployment(Clouni):
    """The dialect of a stack that has a provider: its topology is translated, not run node by node.

    `settings` may have a `public_key` and a `host_parameter`. `first_names` has those of `Options`, by stack id.
    """

    def __init__(
        self, provider: str, settings: Mapping[str, str], first_names: Mapping[str, Mapping[str, str]] = {}
    ) -> None:
        self._provider, self._settings, self._first_names = provider, settings, first_names

    def definitions(self, topology: Topology) -> Definitions:
        scope, own = topology.static.scope, Report()

        def tell(report: Report) -> None:
            topology.tell(report)
            report.error(*own.errors)
            report.warn(*own.warnings)

        definitions = Definitions(tell=tell, translated_from=topology)
        if topology.has_faults:
            return definitions
        public_key = self._settings.get("public_key")
        # Two stacks of one template must not both ask for one name.
        name = scope.identity.name
        prefix = name if name is UNKNOWN else name.replace(".", "_")[-_LONGEST_PREFIX:] + "-"
        first_names = self._first_names.get(scope.identity.id, {})
        options = Options(public_key, prefix, self._settings.get("host_parameter") or PUBLIC, first_names=first_names)
        translation = translate(topology, load_provider(self._provider), options, own)
        if translation is None:
            return definitions
        translation = lowered(translation, "the engine", own)
        if own.errors:
            return definitions
        for name, step in translation.steps.items():
            pace()
            if not public_key and not scope.surroundings.cloud.is_offline:
                _report_missing_key(step, own)
            type_name, properties = _resource(step, translation)
            tree, definitions.nodes[name] = _tree(properties, step.where, public_key), step.node
            definitions.resources[name] = ResourceDefinition(
                name, type_name, step.where, tree, depends_on=(*step.needs,)
            )
        for name, (value, description, where) in translation.outputs.items():
            definitions.outputs[name] = OutputDefinition(name, where, _tree(value, where, public_key), description)
        return definitions


def _report_missing_key(step: Step, report: Report) -> None:
    if any(isinstance(part, PublicKey) for part in parts(step.values)):
        report.error(step.problem("it reads the public key, and the stack has none", hint=_NO_KEY))
    if isinstance(step, Host) and step.server:
        message = f'the stack has no public key, so only the image of the node "{step.node}" can let operations in'
        report.warn(Problem(message, step.where, hint=_NO_KEY, on_key=True))


def _resource(step: Step, translation: Translation) -> tuple[str, dict[str, Any]]:
    if isinstance(step, Resource):
        return step.type, step.arguments
    own = dict(zip(step.value_fields, step.values, strict=True))
    if isinstance(step, Lookup):
        return translation.provider.engine["lookup_type"], {"kind": step.kind, **own}
    if isinstance(step, Host):
        return LOGIN_STEP, own | {"follows": step.follows}
    assert isinstance(step, Operation)
    host = translation.steps.get(step.host or "")
    own |= {name: getattr(host, name, None) for name in Host.value_fields}
    plain = ("label", "kind", "primary", "files", "placements", "timeout", "is_undoing", "outputs", "required", "typed")
    return OPERATION_STEP, own | {name: getattr(step, name) for name in (*plain, "owner", "follows")}


def _tree(value: Value, where: Where, public_key: str | None) -> Node:
    if isinstance(value, dict):
        return MapNode.of({key: _tree(item, where, public_key) for key, item in value.items()})
    if isinstance(value, list):
        return ListNode.of([_tree(item, where, public_key) for item in value])
    if isinstance(value, Call):
        return FUNCTIONS[value.name](value.name, _tree(value.arguments, where, public_key), where)
    if isinstance(value, Attribute):
        if value.name == REFERENCE:
            return GetResource("get_resource", Literal(value.step), where)
        return GetAttribute("get_attr", Literal([value.step, value.name]), where)
    if isinstance(value, PublicKey):
        return Literal(public_key) if public_key else Unknown()
    if isinstance(value, Secret):
        return Literal(value.value, True)
    return Unknown() if value is UNKNOWN else Literal(value)
