"""When an object is ready, after the conventions of kstatus."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from heat_like.resources.kubernetes.addresses import DEFINITION, NAMESPACE, SECRET, Object, field_at, group_and_kind


@dataclass(frozen=True)
class Unready:
    """Why an object is not ready. One that `has_failed` is waited for no longer; if it `is_spent`, no update helps."""

    why: str
    has_failed: bool = False
    is_spent: bool = False


def judge(found: Object, conditions: list[str], fields: dict[str, Any]) -> Unready | None:
    """None if it is ready. Conditions and fields take the place of the kind's own rule, but not of its failures."""
    if found["metadata"].get("deletionTimestamp"):
        return Unready("it is being deleted", has_failed=True, is_spent=True)
    if not _is_current(found, _status(found)):
        return Unready("its controller has not seen the last change")
    verdict = _RULES.get(group_and_kind(found), _generic)(found)
    if not conditions and not fields:
        return verdict
    unmet = [_await_condition(found, *text.split("=", 1)) for text in conditions]
    unmet += [_await_field(found, path, value) for path, value in fields.items()]
    first = next(filter(None, unmet), None)
    return verdict if first and verdict and verdict.has_failed else first


def _deployment(found: Object) -> Unready | None:
    if found["spec"].get("paused"):
        return None
    if (progress := _condition(found, "Progressing")).get("reason") == "ProgressDeadlineExceeded":
        return Unready(_words(progress) + _replica_failure(found), has_failed=True)
    return _replicas(found, "updatedReplicas", "availableReplicas")


def _stateful_set(found: Object) -> Unready | None:
    strategy = found["spec"].get("updateStrategy") or {}
    if strategy.get("type") != "OnDelete":
        due = found["spec"]["replicas"] - (field_at(strategy, "rollingUpdate", "partition") or 0)
        if unready := _count(found, due, "updatedReplicas"):
            return unready
    return _replicas(found, "readyReplicas", "availableReplicas")


def _replica_set(found: Object) -> Unready | None:
    return _replicas(found, "availableReplicas")


def _daemon_set(found: Object) -> Unready | None:
    is_rolled = field_at(found, "spec", "updateStrategy", "type") != "OnDelete"
    counters = ["updatedNumberScheduled", "numberAvailable"] if is_rolled else ["numberAvailable"]
    return _unseen(found) or _count(found, _status(found).get("desiredNumberScheduled", 0), *counters)


def _job(found: Object) -> Unready | None:
    if failure := _holding(found, "Failed"):
        return Unready(_words(failure), has_failed=True, is_spent=True)
    if _holding(found, "Complete") or found["spec"].get("suspend"):
        return None
    counts = (f"{_status(found).get(state, 0)} {state}" for state in ("active", "succeeded", "failed"))
    return Unready(f"it is not complete: its Pods are {', '.join(counts)}")


def _pod(found: Object) -> Unready | None:
    status = _status(found)
    phase = status.get("phase", "Pending")
    if phase == "Succeeded" or (phase == "Running" and _holding(found, "Ready")):
        return None
    scheduling = _condition(found, "PodScheduled")
    notes = [_words(status), _words(scheduling) if scheduling.get("status") == "False" else ""]
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        if waiting := field_at(container, "state", "waiting"):
            notes.append(f"{container['name']}: {_words(waiting)}")
        elif (ended := field_at(container, "state", "terminated")) and ended["exitCode"]:
            notes.append(f"{container['name']} exited with {ended['exitCode']}: {_words(ended)}".removesuffix(": "))
    state = "it is Running, but not ready" if phase == "Running" else f"it is {phase}"
    return Unready("; ".join(filter(None, [state, *notes])), has_failed=phase == "Failed", is_spent=phase == "Failed")


def _claim(found: Object) -> Unready | None:
    phase = _status(found).get("phase", "Pending")
    return None if phase == "Bound" else Unready(f"it is {phase}, not Bound", has_failed=phase == "Lost")


def _service(found: Object) -> Unready | None:
    has_address = field_at(found, "status", "loadBalancer", "ingress")
    is_waiting = found["spec"].get("type") == "LoadBalancer" and not has_address
    return Unready("its load balancer has no address") if is_waiting else None


def _definition(found: Object) -> Unready | None:
    if (names := _condition(found, "NamesAccepted")).get("status") == "False":
        return Unready(_words(names), has_failed=True)
    return _await_condition(found, "Established")


def _secret(found: Object) -> Unready | None:
    is_token = found.get("type") == "kubernetes.io/service-account-token"
    return _await_field(found, "data.token", None) if is_token else None


def _generic(found: Object) -> Unready | None:
    if stalled := _holding(found, "Stalled"):
        return Unready(_words(stalled) or "it has stalled", has_failed=True)
    if _holding(found, "Reconciling"):
        return _await_condition(found, "Reconciling", "False")
    return _await_condition(found, "Ready") if _condition(found, "Ready") else None


_RULES: dict[tuple[str, str], Callable[[Object], Unready | None]] = {
    ("apps", "Deployment"): _deployment,
    ("apps", "StatefulSet"): _stateful_set,
    ("apps", "DaemonSet"): _daemon_set,
    ("apps", "ReplicaSet"): _replica_set,
    ("", "ReplicationController"): _replica_set,
    ("batch", "Job"): _job,
    ("", "Pod"): _pod,
    ("", "PersistentVolumeClaim"): _claim,
    ("", "Service"): _service,
    ("apiregistration.k8s.io", "APIService"): lambda found: _await_condition(found, "Available"),
    NAMESPACE: lambda found: _await_field(found, "status.phase", "Active"),
    DEFINITION: _definition,
    SECRET: _secret,
}


def _replicas(found: Object, *counters: str) -> Unready | None:
    wanted = found["spec"]["replicas"]
    if unready := _unseen(found) or _count(found, wanted, *counters):
        return unready
    surplus = _status(found).get("replicas", 0) - wanted
    return Unready(f"it has {surplus} more replicas than it should") if surplus > 0 else None


def _count(found: Object, wanted: int, *counters: str) -> Unready | None:
    for counter in counters:
        if (count := _status(found).get(counter, 0)) < wanted:
            return Unready(f"{counter} is {count} of {wanted}{_replica_failure(found)}")
    return None


def _unseen(found: Object) -> Unready | None:
    return None if _status(found).get("observedGeneration") else Unready("its controller has not seen it")


def _replica_failure(found: Object) -> str:
    return f" ({_words(failure)})" if (failure := _holding(found, "ReplicaFailure")) else ""


def _await_condition(found: Object, name: str, wanted: str = "True") -> Unready | None:
    if not (condition := _condition(found, name)):
        return Unready(f"it has no condition {name}")
    if not _is_current(found, condition):
        return Unready(f"its condition {name} is from before the last change")
    if str(condition.get("status")).lower() == wanted.lower():
        return None
    return Unready(f"its condition {name} is {condition.get('status')}: {_words(condition)}".removesuffix(": "))


def _await_field(found: Object, path: str, wanted: Any) -> Unready | None:
    """What the field holds is not told: it may be a Secret's."""
    value: Any = found
    for key in path.split("."):
        is_item = isinstance(value, list) and key.isdecimal() and int(key) < len(value)
        value = value[int(key)] if is_item else field_at(value, key)
    if wanted is None:
        return Unready(f"{path} is not set") if value in (None, "", [], {}) else None
    return None if _as_text(value) == _as_text(wanted) else Unready(f"{path} is not {_as_text(wanted)}")


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def _status(found: Object) -> Object:
    """A custom kind's may have any shape."""
    return status if isinstance(status := found.get("status"), dict) else {}


def _condition(found: Object, name: str) -> Object:
    listed = conditions if isinstance(conditions := _status(found).get("conditions"), list) else []
    return next((item for item in listed if str(field_at(item, "type")).lower() == name.lower()), {})


def _holding(found: Object, name: str) -> Object | None:
    condition = _condition(found, name)
    return condition if condition.get("status") == "True" and _is_current(found, condition) else None


def _is_current(found: Object, report: Object) -> bool:
    seen = report.get("observedGeneration")
    return not isinstance(seen, int) or seen >= found["metadata"].get("generation", 0)


def _words(report: Object) -> str:
    return " ".join(": ".join(str(report[key]) for key in ("reason", "message") if report.get(key)).split())
