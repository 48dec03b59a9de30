"""Kubernetes::Object: one object of any kind."""

import re
import time
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from heat_like.resources.connector import KUBERNETES
from heat_like.resources.contract import Done, NotYet, Observation, Progress, ResourceType, Step, StepFailed, TryAgain
from heat_like.resources.kubernetes import applying, dependencies, secret_data
from heat_like.resources.kubernetes.addresses import Address, field_at, group_and_kind, name_to_create
from heat_like.resources.kubernetes.api import Api, Collection, Refusal
from heat_like.resources.kubernetes.drift import observed_manifest
from heat_like.resources.kubernetes.manifests import Manifest
from heat_like.resources.kubernetes.readiness import Unready, judge
from heat_like.resources.kubernetes.sessions import connect
from heat_like.resources.schema import Attribute, Boolean, List, Map, Number, String
from heat_like.template.evaluator.function import BadValue

# Seconds that an API server may take to serve a kind whose definition has just been established.
DISCOVERY_LAG = 10
_IN_METADATA = ("namespace", "uid")


class _Located(NamedTuple):
    api: Api
    path: str
    found: dict[str, Any]


class Object(ResourceType):
    """One object of any kind, built in or custom, managed by server-side apply. A reference gives its name.

    It is the stack's by its uid. Until that is stored, it is told by the token in its annotations.
    """

    connector = KUBERNETES
    safe_to_repeat = True
    reference_attribute = "name"
    properties = {
        "manifest": Manifest("The object, as a map or as YAML or JSON text.", required=True, updatable=True),
        "wait": Boolean("Whether to wait until the object is ready.", default=True, updatable=True),
        "wait_for_conditions": List(
            "Conditions that make it ready, in place of its kind's rule.",
            item=String("TYPE, or TYPE=STATUS for another status than True."),
            updatable=True,
        ),
        "wait_for_fields": Map(
            "Likewise, dotted paths with the value that each must have; null is any value.", updatable=True
        ),
        "timeout": Number("Seconds that it may take to be ready; by default the stack's.", minimum=1, updatable=True),
        "replace_on_change": Boolean(
            "Whether any change of the manifest replaces the object.", default=False, updatable=True
        ),
    }
    attributes = {
        "name": Attribute("Its name."),
        "namespace": Attribute("Its namespace; null if its kind has none."),
        "uid": Attribute("The id that the cluster gave it."),
        "spec": Attribute("Its spec, with what the cluster has filled in."),
        "metadata": Attribute("Its metadata.", live=True),
        "status": Attribute("Its status.", live=True),
        "data": Attribute("Its data. A Secret's values are masked.", live=True),
        "secret_data": Attribute("A Secret's data, decoded.", live=True, hidden=True),
        "show": Attribute("The whole object. A Secret's values are masked.", live=True),
    }

    def validate(self, properties: dict[str, Any]) -> None:
        for name in ("wait_for_conditions", "wait_for_fields", "timeout"):
            if properties[name] and not properties["wait"]:
                raise BadValue(f"{name} cannot be given when wait is false")
        for condition in properties["wait_for_conditions"] or ():
            if not re.fullmatch(r"[^=\s]+(=(true|false|unknown))?", condition, re.IGNORECASE):
                raise BadValue("the condition {} is not TYPE, TYPE=True, TYPE=False or TYPE=Unknown", condition)
        for path in properties["wait_for_fields"] or ():
            if not re.fullmatch(r"[^.\[\]{}]+(\.[^.\[\]{}]+)*", path):
                raise BadValue('the field {} is not a path such as "status.addresses.0.ip"', path)

    def replacing_properties(self, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
        """A new group, kind, name or namespace replaces it; a new version of the same kind does not."""
        before, after = old.get("manifest"), new.get("manifest")
        namespaces = _namespace(before), _namespace(after)
        is_moved = _identity(before) != _identity(after) or (all(namespaces) and namespaces[0] != namespaces[1])
        return ["manifest"] if is_moved or (new.get("replace_on_change") and before != after) else []

    def must_replace(self, data: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> bool:
        """Naming the default namespace, or no longer naming it, moves nothing."""
        default = data.get("default_namespace")
        before, after = (_namespace(side.get("manifest")) or default for side in (old, new))
        return bool(default) and before != after

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        before, after = old.get("manifest"), new.get("manifest")
        is_named = bool(field_at(before, "metadata", "name"))
        return is_named and (_identity(before), _namespace(before)) == (_identity(after), _namespace(after))

    def offers(self, properties: dict[str, Any]) -> Iterator[Hashable]:
        return dependencies.offered(properties.get("manifest"))

    def awaits(self, properties: dict[str, Any]) -> Iterator[Hashable]:
        return dependencies.awaited(properties.get("manifest"))

    def create(self, step: Step) -> Progress:
        api, manifest = connect(step.login), step.properties["manifest"]
        collection = _served(api, step)
        address = _address_for(step, collection, name_to_create(step))
        if (found := api.get(path := collection.path_of(address))) is None:
            marks = {applying.TOKEN: step.token, applying.STACK: step.stack_id}
            found = applying.create(api, path, applying.body_of(manifest, address, marks))
        elif _mark(found, applying.TOKEN) != step.token:
            raise _name_is_taken(step, found)
        return NotYet(Address.of(found).id, after=0)

    def poll_create(self, step: Step) -> Progress:
        located, properties = _require(step), step.properties
        address = Address.of(located.found)
        data = {"default_namespace": step.login["namespace"]} if address.namespace else {}
        if (unready := _readiness(step, located.found)) is None or _waits_for_consumer(step, located):
            return Done(data=data)
        if unready.has_failed:
            raise StepFailed(f"{address} has failed: {unready.why}")
        if properties["timeout"] and time.time() > step.started_at + properties["timeout"]:
            raise StepFailed(f"{address} is not ready after {properties['timeout']} s: {unready.why}")
        return NotYet(data=data, waiting_for=f"{address}: {unready.why}")

    poll_update = poll_create

    def update(self, step: Step) -> Progress:
        (api, _, found), manifest = _require(step), step.properties["manifest"]
        collection, address = _served(api, step), Address.of(found)
        wanted = _address_for(step, collection, field_at(manifest, "metadata", "name") or address.name)
        if replace(wanted, uid=address.uid) != address:
            raise StepFailed(f"the manifest is for {wanted}, and the resource is {address}")
        applying.update(api, collection.path_of(address), applying.body_for_existing(manifest, found))
        return NotYet(address.id, after=0)

    def delete(self, step: Step) -> Progress:
        if (located := _locate(step)) is None:
            return Done()
        address = Address.of(located.found)
        options = {"propagationPolicy": "Foreground", "preconditions": {"uid": address.uid}}
        try:
            located.api.call("DELETE", located.path, options)
        except Refusal as refusal:
            # A conflict may mean that another object has the name now, or that this one is being deleted already.
            if refusal.status not in (404, 409):
                raise
            if (left := _locate(replace(step, physical_id=address.id))) and not _is_going(left.found):
                raise
        return NotYet(address.id)

    def poll_delete(self, step: Step) -> Progress:
        if (located := _locate(step)) is None:
            return Done()
        finalizers = ", ".join(located.found["metadata"].get("finalizers") or ())
        held = f", which has the finalizers {finalizers}" if finalizers else ""
        return NotYet(waiting_for=f"the deletion of {Address.of(located.found)}{held}")

    def find(self, step: Step) -> list[str]:
        api, manifest = connect(step.login), step.properties["manifest"]
        if (collection := api.any_collection(*group_and_kind(manifest), manifest["apiVersion"])) is None:
            return []
        namespace = _namespace(manifest) or step.login["namespace"]
        found = api.get(collection.path_of(Address(*group_and_kind(manifest), namespace, name_to_create(step))))
        return [Address.of(found).id] if found and _mark(found, applying.TOKEN) == step.token else []

    def check(self, step: Step) -> Progress:
        found = _require(step).found
        if (unready := _readiness(step, found)) and unready.has_failed:
            raise StepFailed(f"{Address.of(found)} has failed: {unready.why}")
        return Done()

    def observe(self, step: Step) -> Observation | None:
        if (located := _locate(step)) is None:
            return None
        api, path, found = located
        unready, manifest = _readiness(step, found), step.properties.get("manifest")
        fault = f"{Address.of(found)} has failed: {unready.why}" if unready and unready.is_spent else None
        return Observation({"manifest": observed_manifest(api, path, manifest, found)} if manifest else {}, fault)

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        Address.from_id(step.physical_id)
        return Done()

    def attribute(self, step: Step, name: str) -> Any:
        if name == "name":
            return Address.from_id(step.physical_id).name
        if "object" not in step.memo:
            step.memo["object"] = located.found if (located := _locate(step)) else None
        if (found := step.memo["object"]) is None:
            return None
        if name == "secret_data":
            return secret_data.decoded(found) if secret_data.is_secret(found) else None
        shown = secret_data.concealed(found)
        metadata = {key: value for key, value in shown["metadata"].items() if key != "managedFields"}
        shown = shown | {"metadata": metadata}
        return shown if name == "show" else (metadata if name in _IN_METADATA else shown).get(name)


def _locate(step: Step) -> _Located | None:
    """None if it is gone, even if another object has its name now."""
    api, address, manifest = connect(step.login), Address.from_id(step.physical_id), step.properties.get("manifest")
    kind = address.group, address.kind
    version = field_at(manifest, "apiVersion") if group_and_kind(manifest) == kind else None
    if (collection := api.any_collection(*kind, version)) is None:
        return None
    path = collection.path_of(replace(address, namespace=address.namespace or step.login["namespace"]))
    found = api.get(path)
    return _Located(api, path, found) if found and address.uid in ("", Address.of(found).uid) else None


def _require(step: Step) -> _Located:
    if (located := _locate(step)) is None:
        raise StepFailed(f"{Address.from_id(step.physical_id)} is gone from the cluster")
    return located


def _served(api: Api, step: Step) -> Collection:
    version, kind = (step.properties["manifest"][key] for key in ("apiVersion", "kind"))
    if (collection := api.collection(version, kind)) is None:
        failure = TryAgain if time.time() < step.started_at + DISCOVERY_LAG else StepFailed
        raise failure(f"the cluster serves no kind {kind} in {version}")
    return collection


def _address_for(step: Step, collection: Collection, name: str) -> Address:
    manifest = step.properties["manifest"]
    if (namespace := _namespace(manifest)) and not collection.is_namespaced:
        raise StepFailed(f"a {manifest['kind']} is in no namespace: remove metadata.namespace")
    default = step.login["namespace"] if collection.is_namespaced else ""
    return Address(*group_and_kind(manifest), namespace or default, name)


def _name_is_taken(step: Step, found: dict[str, Any]) -> StepFailed:
    if _is_going(found):
        return TryAgain(f"{Address.of(found)} exists already, and is still being deleted")
    if not (stack := _mark(found, applying.STACK)):
        return StepFailed(f"{Address.of(found)} exists already, and is not this stack's")
    maker = "another resource of this stack" if stack == step.stack_id else f"the stack {stack}"
    return StepFailed(f"{Address.of(found)} exists already: {maker} made it")


def _readiness(step: Step, found: dict[str, Any]) -> Unready | None:
    if step.properties.get("wait") is False and not _is_going(found):
        return None
    return judge(found, step.properties.get("wait_for_conditions") or [], step.properties.get("wait_for_fields") or {})


def _waits_for_consumer(step: Step, located: _Located) -> bool:
    """Such a claim is bound only for a Pod, which may well depend on it."""
    api, _, found = located
    is_pending = group_and_kind(found) == ("", "PersistentVolumeClaim") and found["status"].get("phase") == "Pending"
    has_own_rule = step.properties["wait_for_conditions"] or step.properties["wait_for_fields"]
    if not is_pending or _is_going(found) or has_own_rule:
        return False
    try:
        name = found["spec"].get("storageClassName")
        storage_class = name and api.get(f"/apis/storage.k8s.io/v1/storageclasses/{name}")
    except Refusal as refusal:
        if refusal.status != 403:
            raise
        return False
    return bool(field_at(storage_class, "volumeBindingMode") == "WaitForFirstConsumer")


def _is_going(found: dict[str, Any]) -> bool:
    return bool(found["metadata"].get("deletionTimestamp"))


def _mark(found: dict[str, Any], key: str) -> Any:
    return field_at(found, "metadata", "annotations", key)


def _identity(manifest: Any) -> tuple[Any, ...]:
    name = field_at(manifest, "metadata", "name") or None
    return *group_and_kind(manifest), name, None if name else field_at(manifest, "metadata", "generateName") or None


def _namespace(manifest: Any) -> Any:
    return field_at(manifest, "metadata", "namespace") or None
