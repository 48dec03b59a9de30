"""A small, slow HTTP cloud on loopback."""

import contextlib
import json
import logging
import random
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tools.chaos.ledger import Ledger, Refused

LOG = logging.getLogger(__name__)

_LATENCY, _SECONDS_TO_SETTLE = (0.02, 0.12), (0.1, 0.6)
_SHARE_OF_SLOW_CREATES = 0.02


class Cloud(ThreadingHTTPServer):
    """A few creates take effect only after `slow_seconds`, by when their caller may be dead and its step redone."""

    request_queue_size = 512

    def __init__(self, seed: int, slow_seconds: float) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.ledger, self.last_call_at = Ledger(), 0.0
        self._chance, self._slow_seconds = random.Random(f"cloud {seed}"), slow_seconds
        self._arrival = threading.Condition()
        self._open_calls: Counter[tuple[str, str]] = Counter()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *details: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def is_idle(self) -> bool:
        with self._arrival:
            return not self._open_calls.total()

    def await_call(self, caller: str, action: str, seconds: float) -> bool:
        """Wait until that process is inside such a call, so that a fault can land there."""
        with self._arrival:
            return self._arrival.wait_for(lambda: self._open_calls[caller, action] > 0, seconds)

    def answer(self, caller: str, action: str, fields: dict[str, str]) -> tuple[int, Any]:
        with self._arrival:
            self._open_calls[caller, action] += 1
            self._arrival.notify_all()
        if action != "find":  # workers look for strays also while no operation runs
            self.last_call_at = time.monotonic()
        try:
            is_slow = action == "create" and self._chance.random() < _SHARE_OF_SLOW_CREATES
            time.sleep(self._slow_seconds if is_slow else self._chance.uniform(*_LATENCY))
            result = self._carry_out(action, fields)
            time.sleep(self._chance.uniform(*_LATENCY))
        except Refused as refusal:
            if refusal.status != 404:
                LOG.info("refused a %s by %s: %s", action, caller, refusal)
            return refusal.status, str(refusal)
        finally:
            with self._arrival:
                self._open_calls[caller, action] -= 1
        return 200, result

    def _carry_out(self, action: str, fields: dict[str, str]) -> Any:
        seconds = self._chance.uniform(*_SECONDS_TO_SETTLE)
        match action:
            case "login":
                return None
            case "create":
                return self.ledger.create(fields, seconds)
            case "relabel":
                return self.ledger.relabel(fields["id"], fields["label"], seconds)
            case "delete":
                return self.ledger.delete(fields["id"], seconds)
            case "show":
                return self.ledger.show(fields["id"])
            case "find":
                return self.ledger.find(fields["token"])
        raise Refused(400, f"there is no action {action}")


class _Handler(BaseHTTPRequestHandler):
    server: Cloud

    def do_POST(self) -> None:
        # The caller may be killed at any point, even between its headers and its body.
        with contextlib.suppress(ConnectionError, json.JSONDecodeError):
            call = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            status, result = self.server.answer(call["caller"], call["action"], call["fields"])
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(result).encode())

    def log_message(self, format: str, *args: Any) -> None:
        """The ledger logs what matters."""
