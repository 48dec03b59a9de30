"""Sends a request that has only a stack's name or id on to the URL that has both."""

from typing import Any
from urllib.parse import quote

from heat_like.api.routes.call import Call, url_below
from heat_like.rpc.client import messages


def redirect(call: Call) -> Any:
    name, *below = (call.request.uri_template or "").partition("/stacks/")[2].split("/")
    return redirect_to(call, call.client.find_stack(call.path.get("name", name)), *below)


def redirect_to(call: Call, stack: messages.StackRef, *below: str) -> Any:
    url = url_below(call.stack_url(stack), *below)
    if query := call.request.query_string:
        # WSGI hands over bytes as Latin-1.
        url += "?" + quote(query, safe="%&=+,:/", encoding="latin-1", errors="replace")
    call.response.status = 302
    call.response.set_header("Location", url)
    return {"code": "302 Found", "title": "Found", "message": f"The resource was found at {url}"}
