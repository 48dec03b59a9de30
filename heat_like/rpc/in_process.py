"""The embedded transport. oslo.messaging's own in-memory driver polls with sleeps, and is slow to import."""

import json
from typing import Any

from heat_like.errors import HeatLikeError
from heat_like.rpc.transport import VERSION, answer, require_version


class InProcess:
    """Arguments and answers pass through JSON, as they do over a broker."""

    def __init__(self) -> None:
        self._endpoints: dict[str, object] = {}

    def call(self, topic: str, version: str, context: dict[str, Any], method: str, arguments: dict[str, Any]) -> Any:
        require_version(version, [VERSION])
        return _serialised(answer(self._endpoints[topic], method, context, _serialised(arguments)))

    def cast(self, topic: str, method: str, arguments: dict[str, Any], *, to_all: bool = False) -> None:
        if topic in self._endpoints:
            self.call(topic, VERSION, {}, method, arguments)

    def serve(self, topic: str, endpoint: object) -> None:
        self._endpoints[topic] = endpoint

    def stop_serving(self, patience: float) -> None:
        pass

    def close(self) -> None:
        pass


def _serialised(value: Any) -> Any:
    try:
        return json.loads(json.dumps(value))
    except RecursionError:
        raise HeatLikeError("a value is nested too deeply", "RequestLimitExceeded") from None
