"""The cloud's objects, and the record of all that were ever made."""

import copy
import logging
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

LOG = logging.getLogger(__name__)


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class CloudObject:
    """`stack` and `slot` say which resource it was made for. `labels` holds each that was written, the newest last."""

    id: str
    token: str
    stack: str
    slot: str
    image: str = ""
    uses: str = ""
    flaw: str = ""
    labels: list[str] = field(default_factory=list)
    ready_at: float = 0
    gone_at: float | None = None

    @property
    def state(self) -> str:
        now = time.monotonic()
        if self.gone_at is not None:
            return "gone" if now >= self.gone_at else "deleting"
        if now < self.ready_at:
            return "busy"
        return "broken" if self.flaw else "ready"


class Ledger:
    """Like most clouds it has no idempotent create: the same token twice makes two objects."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._objects: dict[str, CloudObject] = {}

    def create(self, fields: dict[str, str], seconds: float) -> str:
        with self._lock:
            if (uses := fields["uses"]) and (uses not in self._objects or self._objects[uses].gone_at is not None):
                raise Refused(409, f"there is no {uses} to use")
            made = CloudObject(
                f"object-{len(self._objects) + 1}",
                fields["token"],
                fields["stack"],
                fields["slot"],
                fields["image"],
                uses,
                fields["flaw"],
                [fields["label"]],
                ready_at=time.monotonic() + seconds,
            )
            self._objects[made.id] = made
        LOG.info("made %s", made)
        return made.id

    def relabel(self, object_id: str, label: str, seconds: float) -> None:
        with self._lock:
            target = self._existing(object_id)
            target.labels.append(label)
            target.ready_at = time.monotonic() + seconds
        LOG.info("relabelled %s of %s as %s", object_id, target.stack, label)

    def delete(self, object_id: str, seconds: float) -> None:
        with self._lock:
            target = self._existing(object_id)
            if users := [user.id for user in self._objects.values() if user.uses == object_id and user.state != "gone"]:
                raise Refused(409, f"{object_id} is in use by {', '.join(users)}")
            target.gone_at = target.gone_at or time.monotonic() + seconds
        LOG.info("deleted %s of %s", object_id, target.stack)

    def show(self, object_id: str) -> dict[str, str]:
        with self._lock:
            target = self._existing(object_id)
            return {"state": target.state, "flaw": target.flaw}

    def find(self, token: str) -> list[str]:
        with self._lock:
            return [found.id for found in self._objects.values() if found.token == token and found.state != "gone"]

    def living(self) -> dict[str, CloudObject]:
        """Copies, which later calls leave alone."""
        with self._lock:
            return {key: copy.deepcopy(value) for key, value in self._objects.items() if value.state != "gone"}

    def totals(self) -> tuple[int, int]:
        """How many objects were made, and how many of them with a token that already had one."""
        with self._lock:
            by_token = Counter(made.token for made in self._objects.values())
        return by_token.total(), by_token.total() - len(by_token)

    def _existing(self, object_id: str) -> CloudObject:
        if object_id not in self._objects or self._objects[object_id].state == "gone":
            raise Refused(404, f"there is no {object_id}")
        return self._objects[object_id]
