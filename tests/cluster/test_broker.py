import socket
from contextlib import closing

from heat_like.config import open_config
from heat_like.rpc.broker import Broker
from heat_like.rpc.tuning import TCPTransport, amqpdriver, tune
from tests.servers import BROKER_URL, Cluster
from tests.support import wait_for


class Door:
    has_rung = False

    def ring(self, context):
        self.has_rung = True


def test_a_sender_recovers_from_exchanges_that_went_with_their_listeners(tmp_path):
    """The broker refuses a message for an exchange that is gone, and the second refusal spoils a pooled connection."""
    config = open_config([str(Cluster(tmp_path, "sqlite://").config)])
    with closing(Broker(config, BROKER_URL)) as sender:

        def ring():
            sender.cast("door", "ring", {}, to_all=True)
            sender._unsent.join()

        for _ in range(3):
            door = Door()
            with closing(Broker(config, BROKER_URL)) as listener:
                listener.serve("door", door)
                wait_for(lambda: ring() or door.has_rung)  # noqa: B023
            ring()


def test_what_is_tuned_in_the_libraries_is_still_there():
    """Without it, calls would only be slower, and no other test would tell."""
    assert "ACK_REQUEUE_EVERY_SECONDS_MIN" in amqpdriver.ReplyWaiter.poll.__code__.co_names
    tune()
    transport = TCPTransport("127.0.0.1")
    transport.sock, peer = socket.socketpair()
    with transport.sock, peer:
        transport._setup_transport()
        peer.sendall(b"two frames")
        assert (transport._read(3), transport._read_buffer) == (b"two", b" frames")
