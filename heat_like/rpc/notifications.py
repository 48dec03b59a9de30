"""Sends the stored notifications over oslo.messaging: in order, and each at least once."""

import logging
import socket
from typing import Any

from heat_like.db.errors import StoreError
from heat_like.engine.processes.agenda import Agenda
from heat_like.errors import HeatLikeError
from heat_like.records import ENGINE
from heat_like.rpc.broker import open_transport
from heat_like.rpc.node import Node

LOG = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.5
_AT_ONCE = 200
# oslo.messaging swallows the failure of a send that gives up, and the notice would be deleted unsent.
_FOR_EVER = -1


class Notifier:
    """Of the living engines, the first by id sends for all."""

    def __init__(self, conf: Any, node: Node) -> None:
        import oslo_messaging  # after `broker`, which keeps it from loading eventlet

        self._node, self._agenda = node, Agenda("notifications", self._work, 1)
        transport = open_transport(oslo_messaging.get_notification_transport, conf, None)
        drivers = set(conf.oslo_messaging_notifications.driver) - {"", "noop"}
        if drivers:
            _require_drivers(drivers)
            publisher = f"orchestration.{socket.gethostname()}"
            self._notifier = oslo_messaging.Notifier(transport, publisher, retry=_FOR_EVER)
            node.store.keeps_notices = True
            self._agenda.schedule("")

    def stop(self) -> None:
        self._agenda.stop(_PAUSE_SECONDS)

    def _work(self, key: str) -> None:
        self._agenda.schedule(key, _PAUSE_SECONDS)
        try:
            with self._node.store.read() as rows:
                notices = rows.notices(_AT_ONCE)
            if not notices or not self._is_sender():
                return
            for notice in notices.values():
                send = self._notifier.error if notice.event_type.endswith(".error") else self._notifier.info
                send({}, notice.event_type, notice.payload)
            with self._node.store.write() as rows:
                rows.delete_notices(list(notices))
            self._agenda.schedule(key)
        except StoreError as error:
            LOG.debug("%s", error)

    def _is_sender(self) -> bool:
        engines = (one.id for one in self._node.presence.processes() if one.is_alive and ENGINE in one.card.roles)
        return min(engines, default=None) == self._node.id


def _require_drivers(names: set[str]) -> None:
    from importlib.metadata import entry_points

    if missing := names - (known := entry_points(group="oslo.messaging.notify.drivers").names):
        message = f'there is no driver "{min(missing)}", but there are {", ".join(sorted(known))}'
        raise HeatLikeError(f"[oslo_messaging_notifications] driver: {message}")
