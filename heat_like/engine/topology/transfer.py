"""Gives TOSCA nodes the rows that their deployment would have left, from an export or from xOpera's state."""

from typing import Any

from heat_like.engine.runs.operation import Operation
from heat_like.engine.runs.walk import StepFailure
from heat_like.engine.steps.adopt import report_unadopted
from heat_like.engine.topology.deployer import Deployer
from heat_like.engine.topology.progress import record_of, set_value
from heat_like.plan.choices.changes import same
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import ADOPT, COMPLETE, CREATE, FAILED, IN_PROGRESS, INIT, NodeRecord, Stack
from heat_like.template.tosca.compiled.specs import (
    ATTRIBUTES,
    DATA,
    DELETED,
    ERROR,
    INITIAL,
    OUTPUTS,
    OWN_ATTRIBUTES,
    SECRET,
    STARTED,
    STATES,
    EntitySpec,
)
from heat_like.template.tosca.versions import Tosca13

# The operations that a node in each state is past.
_PAST = {
    "created": ["create"],
    "configuring": ["create"],
    "configured": ["create", "configure"],
    "starting": ["create", "configure"],
}


def adopt_nodes(operation: Operation, stack: Stack, plan: StackPlan, entries: dict[str, dict[str, Any]]) -> None:
    """An entry is found by its resource's name, or by its tosca_id."""
    ledger, unfinished, left_out = operation.ledger, [], set(entries)
    for name, copy in Deployer(operation, stack, plan).install({}).items():
        record = record_of(copy)
        by_id = entries.get(record["spec"]["id"], {}).get("resource_id") == record["spec"]["id"]
        left_out.discard(key := record["spec"]["id"] if by_id else name)
        data = entries.get(key, {}).get("resource_data") or {}
        if copy.action == INIT:
            _restore(record, data, name)
            ledger.save(copy)
            if record["state"] != INITIAL or record["is_deployed"]:
                copy.physical_id = record["spec"]["id"]
                ledger.set_copy(copy, ADOPT, IN_PROGRESS)
                if record["is_deployed"]:
                    ledger.set_copy(copy, ADOPT, COMPLETE)
                else:
                    ledger.set_copy(copy, CREATE, FAILED, f"it was {data['state']} when it was taken over")
        if not record["is_deployed"]:
            unfinished.append(name)
    report_unadopted(ledger, stack, left_out)
    if unfinished:
        names = ", ".join(unfinished[:20]) + (", ..." if unfinished[20:] else "")
        raise StepFailure(f"These nodes are not deployed: {names}. An update goes on with them")


def _restore(record: NodeRecord, data: dict[str, Any], name: str) -> None:
    state, spec, is_hidden = data.get("state", INITIAL), record["spec"], data.get("is_hidden") is True
    links, outputs, done = data.get("links") or {}, data.get("outputs") or {}, data.get("done") or []
    maps = [data.get("values") or {}, links, outputs]
    if (
        state not in STATES
        or not isinstance(done, list)
        or not _are_maps(maps)
        or not _are_maps([*links.values(), *outputs.values()])
    ):
        raise StepFailure(f"The resource_data of {name} is not that of a TOSCA node")
    if state == DELETED:
        return
    # An error does not tell how far the node had got, so all of it is done again.
    record["state"], record["has_failed"] = "creating" if state == ERROR else state, state == ERROR
    record["is_deployed"] = data.get("is_deployed", state == STARTED) is True
    record["is_leaving"] = state in ("stopping", "deleting")
    record["marks"] = dict.fromkeys([*map(str, done), *(f"Standard.{past}" for past in _PAST.get(state, ()))], True)
    for link, entity, values in [
        ("", spec, maps[0]),
        *((one["id"], one, links.get(one["id"], {})) for one in spec["links"]),
    ]:
        for key, value in values.items():
            # Unlike an export of ours, xOpera's state repeats the template.
            if "done" in data or _is_news(entity, key, value):
                set_value(record, link, ATTRIBUTES, key, value, is_hidden)
        for key, value in outputs.get(link, {}).items():
            set_value(record, link, OUTPUTS, key, value, is_hidden)


def _is_news(entity: EntitySpec, key: str, value: Any) -> bool:
    initial = entity["attributes"].get(key) or entity["properties"].get(key) or [DATA, None]
    is_initial = initial[0] in (DATA, SECRET) and same(initial[1], value)
    return key not in OWN_ATTRIBUTES and not is_initial and not _holds_call(value)


def _holds_call(value: Any) -> bool:
    if isinstance(value, dict):
        return (len(value) == 1 and next(iter(value)) in Tosca13.functions) or any(map(_holds_call, value.values()))
    return isinstance(value, list) and any(map(_holds_call, value))


def _are_maps(values: list[Any]) -> bool:
    return all(isinstance(value, dict) for value in values)
