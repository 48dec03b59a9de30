"""The data of each part of the page, with the policy rules of the REST routes that give the same."""

from collections.abc import Callable
from typing import Any

from heat_like.api.page.views import history, resources, stacks
from heat_like.api.routes.call import Call

VIEWS: dict[str, tuple[tuple[str, ...], Callable[[Call], Any]]] = {
    "session": ((), stacks.session),  # it needs a login, but is in no project
    "stacks": (("stacks:index",), stacks.index),
    "stack": (("stacks:show",), stacks.head),
    "outputs": (("stacks:show", "stacks:list_outputs", "stacks:show_output"), stacks.outputs),
    "graph": (("stacks:graph",), resources.graph),
    "resources": (("resource:index",), resources.index),
    "resource": (("resource:index", "events:show"), resources.show),
    "events": (("events:index",), history.events),
    "timeline": (("events:index", "resource:index"), history.timeline),
    "failures": (("stacks:failures",), history.failures),
}
