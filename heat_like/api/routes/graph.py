"""The route of a stack's graph."""

from typing import Any

from heat_like.api.routes.call import Call


def show(call: Call) -> Any:
    return {"graph": call.client.show_graph(call.stack, call.nested_depth())}
