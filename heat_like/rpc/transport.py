"""What both transports share: topics, versions, and how an answer or an error travels."""

import logging
from typing import Any, Protocol

from heat_like.errors import HeatLikeError

LOG = logging.getLogger(__name__)

ENGINE_TOPIC, WORKER_TOPIC = "heat-like.engine", "heat-like.worker"
# Add methods and optional arguments under a higher minor number. A server takes calls up to its own version.
VERSION = "1.0"


class Transport(Protocol):
    def call(self, topic: str, version: str, context: dict[str, Any], method: str, arguments: dict[str, Any]) -> Any:
        """Gives what `answer` gave on the other side."""

    def cast(self, topic: str, method: str, arguments: dict[str, Any], *, to_all: bool = False) -> None:
        """Ring a doorbell, which may go unheard."""

    def serve(self, topic: str, endpoint: object) -> None: ...

    def close(self) -> None: ...


def answer(endpoint: object, method: str, context: dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """Errors travel as data, so that no traceback, with the values in it, reaches a caller."""
    try:
        return {"result": getattr(endpoint, method)(context, **arguments)}
    except HeatLikeError as error:
        return {"error": {"kind": error.kind, "message": error.message}}
    except RecursionError:
        return {"error": {"kind": "RequestLimitExceeded", "message": "a value is nested too deeply"}}
    except Exception as error:
        LOG.exception("%s failed", method)
        return {"error": {"kind": "InternalError", "message": f"internal error in {method}: {type(error).__name__}"}}


def method_names(endpoint: object) -> list[str]:
    return [name for name in vars(type(endpoint)) if not name.startswith("_")]
