"""The routes that say why: why a stack failed, and why a value is what it is."""

from typing import Any

from heat_like.api.routes.call import Call


def failures(call: Call) -> Any:
    return {"failures": call.client.list_failures(call.stack)}


def explanation(call: Call) -> Any:
    return {"explanation": call.client.explain_stack(call.stack, call.text("path") or "")}
