"""What a node's row says of how far it has got."""

from typing import Any

from heat_like.engine.runs.ledger import Ledger
from heat_like.records import IN_PROGRESS, Copy, NodeRecord, Order, Outcome
from heat_like.resources.tosca.variables import typed
from heat_like.secrecy import scrubbed
from heat_like.template.tosca.compiled.specs import (
    ATTRIBUTES,
    DELETED,
    ERROR,
    INITIAL,
    NO_TEXT,
    OUTPUTS,
    SCRIPT,
    NodeSpec,
)

_UNDEPLOYING = ("Standard.stop", "Standard.delete", "Configure.remove_target", "Configure.remove_source")


def new_record(spec: NodeSpec) -> NodeRecord:
    return {
        "spec": spec,
        "state": INITIAL,
        "has_failed": False,
        "is_deployed": False,
        "is_leaving": False,
        "marks": {},
        "values": {},
        "undeploy": None,
    }


def record_of(copy: Copy) -> NodeRecord:
    assert copy.details.node is not None
    return copy.details.node


def shown_state(record: NodeRecord) -> str:
    return ERROR if record["has_failed"] else record["state"]


def set_state(ledger: Ledger, copy: Copy, state: str) -> None:
    """The state from before an error is kept: it tells what an undeploy has to undo."""
    record = record_of(copy)
    record["has_failed"] = state == ERROR
    record["state"] = record["state"] if state == ERROR else state
    if state == DELETED:  # should its row stay, the next update deploys it anew
        record["is_deployed"] = False
        record["marks"] = {mark: how for mark, how in record["marks"].items() if "/" in mark}
    ledger.save(copy)


def set_value(record: NodeRecord, link: str, section: str, key: str, value: Any, is_hidden: bool) -> None:
    record["values"].setdefault(link, {}).setdefault(section, {})[key] = [value, is_hidden]


def revise(record: NodeRecord, spec: NodeSpec) -> None:
    """Take from another spec the operations that undeploy the node."""
    links = {link["id"]: link for link in spec["links"]}
    for old, new in [(record["spec"], spec), *((link, links.get(link["id"])) for link in record["spec"]["links"])]:
        if new:
            kept = {name: operation for name, operation in old["operations"].items() if name not in _UNDEPLOYING}
            old["operations"] = kept | {name: one for name, one in new["operations"].items() if name in _UNDEPLOYING}


def take_result(ledger: Ledger, copy: Copy, order: Order, outcome: Outcome) -> None:
    """All that an operation's end changes, so that one commit holds it whether or not a step still waits for it."""
    call, outputs = order.call, outcome.data.get("outputs") or {}
    assert call is not None
    if log := outcome.data.get("log"):
        shown = scrubbed(log, order.properties, order.secrecy)
        ledger.note(copy, call["action"], IN_PROGRESS, f"Output of {call['label']}:\n{shown}")
    if outcome.error is None and (missing := [name for name in call["outputs"] if name not in outputs]):
        outcome.error = f"it did not return the output {', '.join(missing)}"
    if (owner := ledger.by_id.get(call["owner"])) is None:  # the source of the relationship is gone
        return
    record, is_hidden = record_of(owner), bool(order.secrecy)
    ledger.save(owner)
    if outcome.error is not None:
        record["marks"][call["marks"][0]] = [call["goal"], outcome.error]
        return
    record["marks"] |= dict.fromkeys(call["marks"], True)
    for name, value in outputs.items():
        set_value(record, call["link"], OUTPUTS, f"{call['name']}/{name}", value, is_hidden)
        # As in xOpera, an output without a mapping sets the attribute of its name.
        instance, link, key, primitive = call["outputs"].get(name, (owner.name, call["link"], name, "string"))
        value = typed(value) if order.properties["kind"] == SCRIPT and primitive in NO_TEXT else value
        holder = owner if instance == owner.name else ledger.current(ledger.stacks[copy.stack_id], instance)
        if holder and holder.details.node:
            set_value(holder.details.node, link, ATTRIBUTES, key, value, is_hidden)
            ledger.save(holder)
    if call["state"]:
        set_state(ledger, copy, call["state"])


def exported(record: NodeRecord) -> dict[str, Any]:
    """A node's `resource_data` in an export."""
    values = record["values"]

    def plain(link: str, section: str) -> dict[str, Any]:
        return {key: value for key, (value, _) in values.get(link, {}).get(section, {}).items()}

    return {
        "state": record["state"],
        "is_deployed": record["is_deployed"],
        "values": plain("", ATTRIBUTES),
        "links": {link: plain(link, ATTRIBUTES) for link in values if link},
        "outputs": {link: plain(link, OUTPUTS) for link in values},
        "done": [mark for mark, how in record["marks"].items() if how is True],
        "is_hidden": any(hidden for own in values.values() for part in own.values() for _, hidden in part.values()),
    }
