"""Compares a stack's resources with what their clouds say of them. It changes nothing."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from heat_like.engine import messages
from heat_like.engine.stacks.runtime import Runtime, type_of
from heat_like.errors import HeatLikeError
from heat_like.plan.choices.changes import same
from heat_like.records import IN_PROGRESS, Copy, Stack
from heat_like.resources.contract import StepFailed
from heat_like.secrecy import Secrecy, masked, within

_THREADS = 8
# An answer ends after this long, well within an RPC timeout. Its marker asks for the rest.
_SECONDS_PER_PAGE = 10


def find_drift(runtime: Runtime, top: Stack, marker: str | None) -> messages.Drift:
    """The tree must be loaded."""
    copies = sorted((copy for copy in _current(runtime, top) if copy.id > (marker or "")), key=lambda copy: copy.id)
    deadline = time.monotonic() + _SECONDS_PER_PAGE
    resources: list[messages.ResourceDrift] = []
    with ThreadPoolExecutor(_THREADS) as pool:
        while (done := len(resources)) < len(copies):
            if done and time.monotonic() > deadline:
                return {"resources": resources, "marker": copies[done - 1].id}
            resources += pool.map(lambda copy: _drift_of(runtime, top, copy), copies[done : done + 2 * _THREADS])
    return {"resources": resources, "marker": None}


def _current(runtime: Runtime, top: Stack) -> Iterator[Copy]:
    stacks = [top]
    for stack in stacks:
        for copy, *_ in runtime.tree.names(stack).values():
            if copy.child_id:
                stacks.append(runtime.tree.stacks[copy.child_id])
            elif copy.exists:
                yield copy


def _drift_of(runtime: Runtime, top: Stack, copy: Copy) -> messages.ResourceDrift:
    details = copy.details
    drift: messages.ResourceDrift = {
        "path": runtime.tree.path(copy.stack_id, copy.name)[top.depth :],
        "resource_type": copy.type_name,
        "physical_resource_id": copy.physical_id or "",
        "drift_status": "NOT_CHECKED",
        "reason": "",
        "differences": [],
    }
    try:
        if copy.status == IN_PROGRESS or details.is_external or not type_of(copy).can_observe:
            return drift
        observation = runtime.observe(copy)
    except (StepFailed, HeatLikeError) as error:
        return {**drift, "drift_status": "UNKNOWN", "reason": str(error)}
    if observation is None:
        return {**drift, "drift_status": "DELETED"}
    for name, actual in observation.properties.items():
        drift["differences"] += _differences(name, details.properties.get(name), actual, within(details.secrecy, name))
    status = "BROKEN" if observation.fault else "MODIFIED" if drift["differences"] else "IN_SYNC"
    return {**drift, "drift_status": status, "reason": observation.fault or ""}


def _differences(path: str, expected: Any, actual: Any, secrecy: Secrecy) -> Iterator[messages.Difference]:
    if same(expected, actual):
        return
    if isinstance(expected, dict) and isinstance(actual, dict) and secrecy is not True:
        for key in expected | actual:
            step = f"[{json.dumps(key)}]" if "." in key else f".{key}"
            yield from _differences(path + step, expected.get(key), actual.get(key), within(secrecy, key))
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual) and not secrecy:
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from _differences(f"{path}[{index}]", pair[0], pair[1], False)
    else:
        yield {"property": path, "expected": masked(expected, secrecy), "actual": masked(actual, bool(secrecy))}
