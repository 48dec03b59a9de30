"""The transport over oslo.messaging."""

import logging
import uuid
from functools import partial
from types import SimpleNamespace
from typing import Any

import oslo_messaging

from heat_like.errors import HeatLikeError
from heat_like.rpc.transport import VERSION, answer, method_names

LOG = logging.getLogger(__name__)

# oslo.messaging would otherwise try to reach the broker for ever.
_RETRIES = 2


class Broker:
    def __init__(self, conf: Any, url: str) -> None:
        try:
            self._transport = oslo_messaging.get_rpc_transport(conf, url=url)
        except (oslo_messaging.MessagingException, ValueError) as error:
            # The error's own text can quote the URL, with its password.
            raise HeatLikeError(f"transport_url cannot be used: {type(error).__name__}", "Unavailable") from None
        self._exchange = conf.control_exchange
        self._servers: list[Any] = []

    def call(self, topic: str, version: str, context: dict[str, Any], method: str, arguments: dict[str, Any]) -> Any:
        try:
            return self._client(topic, version=version).call(context, method, **arguments)
        except oslo_messaging.RemoteError as error:
            raise HeatLikeError(f"the service refused {method}: {error.value}", error.exc_type) from None
        except oslo_messaging.MessagingException as error:
            raise HeatLikeError(f"no engine answered over the broker: {error}", "Unavailable") from None

    def cast(self, topic: str, method: str, arguments: dict[str, Any], *, to_all: bool = False) -> None:
        try:
            self._client(topic, version=VERSION, fanout=to_all).cast({}, method, **arguments)
        except oslo_messaging.MessagingException as error:  # the owner looks at the rows anyway
            LOG.warning("could not send %s: %s", method, error)

    def serve(self, topic: str, endpoint: object) -> None:
        def dispatch(method: str, context: dict[str, Any], /, **arguments: Any) -> dict[str, Any]:
            return answer(endpoint, method, context, arguments)

        methods = {name: partial(dispatch, name) for name in method_names(endpoint)}
        versioned = SimpleNamespace(target=oslo_messaging.Target(version=VERSION), **methods)
        target = self._target(topic, server=str(uuid.uuid4()))
        self._servers.append(oslo_messaging.get_rpc_server(self._transport, target, [versioned]))
        self._servers[-1].start()

    def close(self) -> None:
        for server in self._servers:
            server.stop()
        for server in self._servers:
            server.wait()
        self._transport.cleanup()

    def _client(self, topic: str, **target: Any) -> Any:
        return oslo_messaging.get_rpc_client(self._transport, self._target(topic, **target), retry=_RETRIES)

    def _target(self, topic: str, **details: Any) -> Any:
        # Queues are named by topic alone, so two installations on one broker would take each other's calls.
        return oslo_messaging.Target(topic=f"{self._exchange}.{topic}", **details)
