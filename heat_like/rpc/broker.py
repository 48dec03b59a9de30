"""The transport over oslo.messaging, which delivers a message at most once as a rule, and twice now and then."""

import json
import logging
import queue
import socket
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

from oslo_config import cfg

from heat_like import green
from heat_like.errors import HeatLikeError
from heat_like.rpc.transport import ENGINE_TOPIC, FIRST_VERSION, VERSION, answer, method_names, require_version

with green.hidden():
    import futurist  # noqa: F401  a server imports it as it starts
    import oslo_messaging
    from amqp.exceptions import AMQPError
    from kombu.exceptions import KombuError

    from heat_like.rpc.tuning import tune

LOG = logging.getLogger(__name__)

# An engine that works on a call says so twice in this time. After a longer silence, the call is sent again.
_SILENCE_SECONDS = 4
# For that it starts a thread with each call, which a poll of a stack's status, sent for the first time, is spared.
_POLLS = ("list_stacks", "find_stack")
_PAUSE_SECONDS = 0.5
_TRIES_OF_THE_STORE = 3
_SECONDS_TO_TRUST_VERSIONS = 30
_MOST_UNSENT = 1000
# A broker closes the link on a message that is too large, and oslo.messaging drops the reason.
_LARGE_REQUEST, _DROPS_THAT_SHOW_A_LIMIT = 2**20, 3
_SECONDS_TO_STOP, _SECONDS_TO_CLOSE = 6.0, 2.0
# oslo.messaging lets its driver's errors through while it opens a connection.
_LINK_ERRORS = (oslo_messaging.MessagingException, KombuError, AMQPError, OSError)
_RABBIT_DEFAULTS = {
    # Callers send again, so nobody need wait a minute for one that has gone, or for a broker that is back.
    "kombu_missing_consumer_retry_timeout": 2,
    "rabbit_interval_max": 3,
    # A queue cannot change its kind, so these must not change with oslo.messaging's release.
    "rabbit_quorum_queue": False,
    "rabbit_transient_quorum_queue": False,
}


def open_transport(open_with: Callable[..., Any], conf: Any, url: str | None) -> Any:
    tune()
    try:
        with green.hidden():
            transport = open_with(conf, url=url)
    except (oslo_messaging.MessagingException, cfg.Error, ValueError) as error:
        # The error's own text can quote the URL, with its password.
        raise HeatLikeError(f"transport_url cannot be used: {type(error).__name__}", "Unavailable") from None
    with suppress(cfg.Error):  # another driver
        for name, value in _RABBIT_DEFAULTS.items():
            conf.set_default(name, value, "oslo_messaging_rabbit")
    return transport


def _begun(action: Callable[[], Any]) -> Future[Any]:
    """Some of oslo.messaging's calls wait for a broker for ever, whatever they are told."""
    result: Future[Any] = Future()

    def run() -> None:
        try:
            result.set_result(action())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, name="broker", daemon=True).start()
    return result


class Broker:
    def __init__(self, conf: Any, url: str) -> None:
        self._transport = open_transport(oslo_messaging.get_rpc_transport, conf, url)
        self._conf, self._exchange = conf, conf.control_exchange
        # Only a retry replaces a closed channel. Without one, its connection stays in the pool and fails for ever.
        self._client = oslo_messaging.get_rpc_client(self._transport, oslo_messaging.Target(), retry=1)
        self._servers: list[Any] = []
        self._unsent: queue.Queue[Callable[[], None]] = queue.Queue(_MOST_UNSENT)
        self._sender: threading.Thread | None = None
        self._lock = threading.Lock()
        self._versions: list[str] = []
        self._negotiate_at = self._engine_time_at_zero = 0.0

    def call(self, topic: str, version: str, context: dict[str, Any], method: str, arguments: dict[str, Any]) -> Any:
        """An engine commits a call once, however often it gets it, and not after this has given up."""
        deadline = time.monotonic() + self._conf.rpc_response_timeout
        if time.monotonic() >= self._negotiate_at:
            self._negotiate(deadline)
        require_version(version, self._versions)
        context = context | {"call_id": str(uuid.uuid4()), "expires_at": self._engine_time_at_zero + deadline}
        for _ in range(_TRIES_OF_THE_STORE):
            reply = self._insist(deadline, topic, version, context, method, arguments)
            if reply.get("error", {}).get("kind") != "StoreError":
                break
        return reply

    def cast(self, topic: str, method: str, arguments: dict[str, Any], *, to_all: bool = False) -> None:
        with self._lock:
            if self._sender is None:
                self._sender = threading.Thread(target=self._send_casts, name="doorbells", daemon=True)
                self._sender.start()
        client = self._client.prepare(topic=self._named(topic), version=FIRST_VERSION, fanout=to_all)
        with suppress(queue.Full):  # the broker is away, and owners will ring again
            self._unsent.put_nowait(partial(client.cast, {}, method, **arguments))

    def serve(self, topic: str, endpoint: object) -> None:
        def dispatch(method: str, context: dict[str, Any], /, **arguments: Any) -> dict[str, Any]:
            return answer(endpoint, method, context, arguments)

        methods = {name: partial(dispatch, name) for name in method_names(endpoint)}
        versioned = SimpleNamespace(target=oslo_messaging.Target(version=VERSION), **methods)
        # Each name gets a queue that stays, and nothing is sent to one process alone.
        target = oslo_messaging.Target(topic=self._named(topic), server=socket.gethostname())
        server = oslo_messaging.get_rpc_server(self._transport, target, [versioned], executor="threading")
        server.start()
        self._servers.append(server)

    def stop_serving(self, patience: float) -> None:
        deadline, servers, self._servers = time.monotonic() + patience, self._servers, []
        with suppress(TimeoutError):
            # Stopping needs the broker, and what it has delivered by then is still answered.
            stopped_by = min(deadline, time.monotonic() + _SECONDS_TO_STOP)
            for stopping in [_begun(server.stop) for server in servers]:
                stopping.result(stopped_by - time.monotonic())
            for waiting in [_begun(server.wait) for server in servers]:
                waiting.result(deadline - time.monotonic())

    def close(self) -> None:
        self.stop_serving(_SECONDS_TO_CLOSE)
        with suppress(TimeoutError):
            _begun(self._unsent.join).result(_SECONDS_TO_CLOSE)
            _begun(self._transport.cleanup).result(_SECONDS_TO_CLOSE)

    def _negotiate(self, deadline: float) -> None:
        if not self._versions:
            self._make_contact(deadline)
        asking = _begun(partial(self._insist, deadline, ENGINE_TOPIC, FIRST_VERSION, {}, "negotiate", {}))
        try:
            reply = asking.result(deadline - time.monotonic() + _SILENCE_SECONDS)
        except TimeoutError:
            raise HeatLikeError("the broker gives no queue for answers: its log says why", "Unavailable") from None
        if "error" in reply:
            raise HeatLikeError(reply["error"]["message"], reply["error"]["kind"])
        # The engines' clock, not this machine's, says when a call expires. A slow answer makes that a little early.
        self._engine_time_at_zero = reply["result"]["time"] - time.monotonic()
        self._versions, self._negotiate_at = reply["result"]["versions"], time.monotonic() + _SECONDS_TO_TRUST_VERSIONS

    def _make_contact(self, deadline: float) -> None:
        """A first call would wait for a broker for ever; a cast does not."""
        try:
            client = self._client.prepare(topic=self._named("heat-like.nobody"))
            _begun(partial(client.cast, {}, "hello")).result(deadline - time.monotonic())
        except _LINK_ERRORS as error:
            raise HeatLikeError(f"cannot reach the broker: {str(error) or 'no answer'}", "Unavailable") from None

    def _takes_small_messages(self, deadline: float) -> bool:
        with suppress(HeatLikeError):
            self._make_contact(deadline)
            return True
        return False

    def _insist(
        self, deadline: float, topic: str, version: str, context: dict[str, Any], method: str, arguments: dict[str, Any]
    ) -> Any:
        cause, drops, is_watched = "there was no time left", 0, method not in _POLLS
        while (left := deadline - time.monotonic()) > 0:
            client = self._client.prepare(
                topic=self._named(topic),
                version=version,
                timeout=left if is_watched else min(left, _SILENCE_SECONDS),
                call_monitor_timeout=_SILENCE_SECONDS if is_watched else None,
            )
            is_watched = True
            try:
                return client.call(context, method, **arguments)
            except oslo_messaging.RemoteError as error:
                if error.exc_type != "UnsupportedVersion":
                    raise HeatLikeError(f"the service refused {method}: {error.value}", error.exc_type) from None
                cause, self._negotiate_at = "an older engine has joined", 0
            except oslo_messaging.MessagingTimeout:
                cause = "is `heat-like engine` running, with this control_exchange?"
                continue
            except _LINK_ERRORS as error:
                cause, size = str(error), len(json.dumps(arguments))
                drops = drops + 1 if size > _LARGE_REQUEST and self._takes_small_messages(deadline) else 0
                if drops == _DROPS_THAT_SHOW_A_LIMIT:
                    refusal = f"the broker refuses a request of {size // 2**20} MiB: raise its max_message_size"
                    raise HeatLikeError(refusal, "RequestLimitExceeded") from None
            time.sleep(_PAUSE_SECONDS)
        raise HeatLikeError(f"no engine answered in {self._conf.rpc_response_timeout} s: {cause}", "Unavailable")

    def _send_casts(self) -> None:
        while True:
            send = self._unsent.get()
            try:
                send()
            except Exception as error:
                LOG.debug("could not ring a doorbell: %s", error)
            self._unsent.task_done()

    def _named(self, topic: str) -> str:
        """Queues are named by topic alone, so two installations on one broker would take each other's calls."""
        return f"{self._exchange}.{topic}"
