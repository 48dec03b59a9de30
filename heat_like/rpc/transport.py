"""What both transports share: topics, versions, and how an answer or an error travels."""

import logging
import time
from collections.abc import Iterable
from typing import Any, Protocol

from heat_like import metrics, tracing
from heat_like.errors import HeatLikeError

LOG = logging.getLogger(__name__)

# Callers ask any engine. Every engine hears what is for owners, and only workers that allow them hear of local steps.
ENGINE_TOPIC, OWNER_TOPIC = "heat-like.engine", "heat-like.owner"
WORKER_TOPIC, LOCAL_WORKER_TOPIC = "heat-like.worker", "heat-like.local-worker"
# Add methods and optional arguments under a higher minor number. A server takes calls up to its own version.
VERSION = "1.0"
# What every release of this major version speaks: the doorbells, and the question for the others' versions.
FIRST_VERSION = "1.0"


class Transport(Protocol):
    def call(self, topic: str, version: str, context: dict[str, Any], method: str, arguments: dict[str, Any]) -> Any:
        """Gives what `answer` gave on the other side."""

    def cast(self, topic: str, method: str, arguments: dict[str, Any], *, to_all: bool = False) -> None:
        """Ring a doorbell, which may go unheard. This does not wait."""

    def serve(self, topic: str, endpoint: object) -> None: ...

    def stop_serving(self, patience: float) -> None:
        """Take no more calls, and wait that long for those under way."""

    def close(self) -> None: ...


def require_version(needed: str, spoken: Iterable[str]) -> None:
    """Any engine may get a call, so each must know it."""
    major, minor = map(int, needed.split("."))
    for version in spoken:
        their_major, their_minor = map(int, version.split("."))
        if their_major != major or their_minor < minor:
            message = f"an engine speaks RPC version {version}, and this call needs {needed}: upgrade the older side"
            raise HeatLikeError(message, "UnsupportedVersion")


def answer(endpoint: object, method: str, context: dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """Errors travel as data, so that no traceback, with the values in it, reaches a caller."""
    began, reply = time.monotonic(), dict[str, Any]()
    with tracing.following(tracing.Trace(*(context.get(name, "") for name in ("request_id", "project", "user")))):
        try:
            reply["result"] = getattr(endpoint, method)(context, **arguments)
        except HeatLikeError as error:
            reply["error"] = {"kind": error.kind, "message": error.message}
        except RecursionError:
            reply["error"] = {"kind": "RequestLimitExceeded", "message": "a value is nested too deeply"}
        except Exception as error:
            LOG.exception("%s failed", method)
            reply["error"] = {"kind": "InternalError", "message": f"internal error in {method}: {type(error).__name__}"}
    result = reply["error"]["kind"] if "error" in reply else "ok"
    metrics.RPC_CALLS.record(method, result, amount=time.monotonic() - began)
    return reply


def method_names(endpoint: object) -> list[str]:
    return [name for name in vars(type(endpoint)) if not name.startswith("_")]
