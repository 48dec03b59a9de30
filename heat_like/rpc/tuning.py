"""Two changes to the libraries below the broker, for which they have no option. They cost a third of a call's time."""

from typing import Any

import amqp
from amqp.transport import TCPTransport
from oslo_messaging._drivers import amqpdriver

_SECONDS_TO_ACKNOWLEDGE = 0.05
_BYTES_AT_ONCE = 2**14
_set_up_transport = TCPTransport._setup_transport


def tune() -> None:
    # After each message, oslo.messaging looks for acknowledgements to send after 1 ms, 2 ms, 4 ms and so on. If one is
    # lost, its message comes twice, which does no harm.
    amqpdriver.ACK_REQUEUE_EVERY_SECONDS_MIN = _SECONDS_TO_ACKNOWLEDGE
    if amqp.VERSION[0] == 5:
        TCPTransport._setup_transport = _set_up_reading_ahead


def _set_up_reading_ahead(transport: Any) -> None:
    """py-amqp asks for exactly what it needs, nine times for each message, though it keeps whatever it gets."""
    _set_up_transport(transport)
    receive = transport.sock.recv
    transport._quick_recv = lambda needed: receive(max(needed, _BYTES_AT_ONCE))
