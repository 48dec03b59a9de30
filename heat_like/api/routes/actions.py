"""Suspends, resumes and checks stacks, cancels their operations, runs TOSCA workflows, and renames resources."""

from heat_like.api.bodies import field, fields, required
from heat_like.api.routes.call import Call
from heat_like.errors import HeatLikeError
from heat_like.template.problems import MALFORMED

_ACTIONS = ("suspend", "resume", "check", "cancel_update", "cancel_without_rollback", "run", "rename")
_TASK_FIELDS = {"workflow": str, "trigger": str, "node": str, "operation": str, "inputs": dict}


def rule_of(call: Call) -> str | None:
    action = _named_action(call)
    return action and f"actions:{action}"


def act(call: Call) -> None:
    if (action := _named_action(call)) is None:
        raise HeatLikeError(f"the body must name one action: {', '.join(_ACTIONS)}", MALFORMED)
    if action.startswith("cancel_"):
        call.client.cancel_stack(call.stack, rollback=action == "cancel_update")
    elif action == "run":
        call.client.run_on_stack(call.stack, fields(field(call.body, action, dict) or {}, **_TASK_FIELDS))
    elif action == "rename":
        names = required(call.body, action, dict)
        call.client.rename_resource(call.stack, required(names, "old", str), required(names, "new", str))
    else:
        call.client.act_on_stack(call.stack, action.upper())


def _named_action(call: Call) -> str | None:
    return next((action for action in _ACTIONS if call.body.keys() == {action}), None)
