"""Reads the bodies of requests into the arguments of RPC calls."""

import json
from typing import Any

import falcon

from heat_like.errors import HeatLikeError
from heat_like.rpc.client import StackSource, messages
from heat_like.settings import Settings
from heat_like.template.document import decode, strict_json
from heat_like.template.problems import MALFORMED, TYPE_NAMES

Body = dict[str, Any]


def read_body(request: falcon.Request, settings: Settings) -> Body:
    most = settings.api.max_body_size
    is_chunked = request.get_header("Transfer-Encoding") is not None
    content = b""
    if (request.content_length or 0) <= most:
        content = (request.stream if is_chunked else request.bounded_stream).read(most + 1)
    if max(len(content), request.content_length or 0) > most:
        raise HeatLikeError(f"the body is larger than {most} bytes ([api] max_body_size)", "RequestLimitExceeded")
    deepest = settings.limits.max_nesting + 1
    try:
        body = strict_json(decode(content, "body"), deepest)
    except RecursionError:
        raise HeatLikeError(f"the body is nested more than {deepest} deep ([limits] max_nesting)", MALFORMED) from None
    except UnicodeEncodeError:
        raise HeatLikeError("the body holds half of a surrogate pair", MALFORMED) from None
    except ValueError as error:
        raise HeatLikeError(f"the body is not valid JSON: {error}", MALFORMED) from None
    if not isinstance(body, dict):
        raise HeatLikeError("the body must be a JSON object", MALFORMED)
    return body


def field(body: Body, name: str, *kinds: type) -> Any:
    """None if the field is missing or null."""
    if (value := body.get(name)) is not None and type(value) not in kinds:
        raise HeatLikeError(f'"{name}" must be {" or ".join(TYPE_NAMES[kind] for kind in kinds)}', MALFORMED)
    return value


def texts(body: Body, name: str) -> list[str]:
    values = field(body, name, list) or []
    if not all(isinstance(value, str) for value in values):
        raise HeatLikeError(f'"{name}" must be a list of texts', MALFORMED)
    return values


def stack_source(body: Body) -> StackSource:
    for name in ("template_url", "files_container", "adopt_stack_data"):
        if body.get(name) and (name != "template_url" or body.get("template") is None):
            raise HeatLikeError(f'"{name}" is not supported: send the template and its files', "NotSupported")
    files = field(body, "files", dict) or {}
    source: StackSource = {
        "files": {name: text if isinstance(text, str) else json.dumps(text) for name, text in files.items()}
    }
    if (template := field(body, "template", str, dict)) is not None:
        source["template"] = template
    parameters = field(body, "parameters", dict) or {}
    if names := texts(body, "environment_files"):
        # As in Heat: clients send the same environment merged, too, and the files win over the parameters.
        source["environment_files"], source["environment"] = names, {"parameters": parameters}
    else:
        source["environment"], source["parameters"] = field(body, "environment", str, dict) or {}, parameters
    return source


def stack_options(body: Body) -> messages.StackOptions:
    options: messages.StackOptions = {"clear_parameters": texts(body, "clear_parameters")}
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
