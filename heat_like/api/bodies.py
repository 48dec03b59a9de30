"""Reads the bodies of requests into the arguments of RPC calls."""

import json
from dataclasses import replace
from typing import Any

import falcon

from heat_like.api import fetch
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import StackSource, messages
from heat_like.settings import Settings
from heat_like.template.loading.document import decode, load_map
from heat_like.template.loading.json_text import check_json_items, strict_json
from heat_like.template.problems import MALFORMED, TYPE_NAMES

Body = dict[str, Any]


def read_json(request: falcon.Request, settings: Settings) -> Any:
    """None for an empty body. The Content-Type is not looked at: guests that signal with curl send any."""
    most = settings.api.max_body_size
    is_chunked = request.get_header("Transfer-Encoding") is not None
    content = b""
    if (request.content_length or 0) <= most:
        try:
            content = (request.stream if is_chunked else request.bounded_stream).read(most + 1)
        except Exception as error:  # each WSGI server has its own for a broken chunk
            raise HeatLikeError(f"the body cannot be read: {type(error).__name__}", MALFORMED) from None
        if len(content) < (request.content_length or 0):
            raise HeatLikeError("the body is shorter than its stated length", MALFORMED)
    if max(len(content), request.content_length or 0) > most:
        raise HeatLikeError(f"the body is larger than {most} bytes ([api] max_body_size)", "RequestLimitExceeded")
    if not content.strip():
        return None
    deepest = settings.limits.max_nesting + 1
    check_json_items(text := decode(content, "body"), settings.limits, "the body")
    try:
        return strict_json(text, deepest)
    except RecursionError:
        raise HeatLikeError(f"the body is nested more than {deepest} deep ([limits] max_nesting)", MALFORMED) from None
    except UnicodeEncodeError:
        raise HeatLikeError("the body holds half of a surrogate pair", MALFORMED) from None
    except ValueError as error:
        raise HeatLikeError(f"the body is not valid JSON: {error}", MALFORMED) from None


def read_body(request: falcon.Request, settings: Settings) -> Body:
    if (body := read_json(request, settings)) is None:
        return {}
    if not isinstance(body, dict):
        raise HeatLikeError("the body must be a JSON object", MALFORMED)
    return body


def field(body: Body, name: str, *kinds: type) -> Any:
    """None if the field is missing or null."""
    if (value := body.get(name)) is not None and type(value) not in kinds:
        raise HeatLikeError(f'"{name}" must be {" or ".join(TYPE_NAMES[kind] for kind in kinds)}', MALFORMED)
    return value


def required(body: Body, name: str, *kinds: type) -> Any:
    if (value := field(body, name, *kinds)) is None:
        raise HeatLikeError(f"the request has no {name}", MALFORMED)
    return value


def fields(body: Body, **kinds: type) -> Any:
    """Those of the named fields that are given."""
    return {name: value for name, kind in kinds.items() if (value := field(body, name, kind)) is not None}


def texts(body: Body, name: str) -> list[str]:
    values = field(body, name, list) or []
    if not all(isinstance(value, str) for value in values):
        raise HeatLikeError(f'"{name}" must be a list of texts', MALFORMED)
    return values


def stack_source(body: Body, settings: Settings) -> StackSource:
    if body.get("files_container"):
        raise HeatLikeError('"files_container" is not supported: send the files in the request', "NotSupported")
    files = field(body, "files", dict) or {}
    source: StackSource = {
        "files": {name: text if isinstance(text, str) else json.dumps(text) for name, text in files.items()}
    }
    if (template := field(body, "template", str, dict)) is not None:
        # As text, it is quicker to pass on.
        source["template"] = template if isinstance(template, str) else json.dumps(template)
    if name := field(body, "template_name", str):
        source["template_name"] = name
    if provider := field(body, "provider", str):
        source["provider"] = provider
    if access := fields(body, public_key=str, host_parameter=str):
        source["ssh_access"] = access
    parameters = field(body, "parameters", dict) or {}
    if names := texts(body, "environment_files"):
        # As in Heat: clients send the same environment merged, too, and the files win over the parameters.
        source["environment_files"], source["environment"] = names, {"parameters": parameters}
        # Our own client says so, since taking the parameters out of the files would lose their lines.
        if field(body, "parameters_win", bool):
            source["environment"], source["parameters"] = {}, parameters
    else:
        source["environment"], source["parameters"] = field(body, "environment", str, dict) or {}, parameters
    return fetch.complete(source, field(body, "template_url", str), settings)


def adopt_data(body: Body, settings: Settings) -> dict[str, Any] | None:
    if (data := field(body, "adopt_stack_data", str, dict)) is None or isinstance(data, dict):
        return data
    # An export is many files in one.
    limits = replace(settings.limits, max_file_size=settings.api.max_body_size)
    return dict(load_map(data, "adopt_stack_data", limits, "the adopt data", holds_values=True).data)


def stack_options(body: Body) -> messages.StackOptions:
    options: messages.StackOptions = {"clear_parameters": texts(body, "clear_parameters")}
    options["converge"] = truth("converge", field(body, "converge", bool, str) or False)
    options["no_replace"] = truth("no_replace", field(body, "no_replace", bool, str) or False)
    if (timeout := field(body, "timeout_mins", int, str)) is not None:
        options["timeout_mins"] = whole_number("timeout_mins", timeout)
    if (disabled := field(body, "disable_rollback", bool, str)) is not None:
        options["disable_rollback"] = truth("disable_rollback", disabled)
    if (tags := field(body, "tags", str, list)) is not None:
        options["tags"] = list(filter(None, tags.split(",") if isinstance(tags, str) else texts(body, "tags")))
    return options


def whole_number(name: str, value: Any) -> int:
    if not (str(value).isascii() and str(value).isdigit() and len(str(value)) < 10):
        raise HeatLikeError(f'"{name}" must be a whole number that is not negative', MALFORMED)
    return int(value)


def truth(name: str, value: Any) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise HeatLikeError(f'"{name}" must be true or false', MALFORMED)
    return str(value).lower() == "true"
