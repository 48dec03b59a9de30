"""Limits the steps in flight: of one tree, and of all trees on one cloud."""

from collections.abc import Iterable
from itertools import islice

from heat_like.db.reader import Reader
from heat_like.db.writer import Writer
from heat_like.records import HELD, PENDING, QUEUED, Intent, Stack
from heat_like.settings import Service


def share_of(limit: int, load: dict[str, int], project: str) -> int:
    """The further steps that a project may start on a cloud. Some room always stays for one that comes later."""
    own = load.get(project, 0)
    left_by_others = limit - (sum(load.values()) - own)
    return max(0, min(left_by_others, max(1, left_by_others * 4 // 5)) - own)


class Admission:
    """An embedded command `is_alone`: it does not count the steps of interrupted stacks, which nothing would end."""

    def __init__(self, root: Stack, settings: Service, stored: Iterable[Intent], *, is_alone: bool) -> None:
        self._project, self._settings, self._only_root = root.project, settings, root.id if is_alone else None
        self._queues: dict[str | None, dict[str, Intent]] = {}
        self._urgent: list[Intent] = []
        self._admitted: set[str] = set()
        for intent in sorted(stored, key=lambda intent: intent.started_at):
            if intent.state == QUEUED:
                self.add(intent)
            elif intent.state != HELD:
                self._admitted.add(intent.id)

    def add(self, intent: Intent) -> None:
        self._queues.setdefault(intent.cloud, {})[intent.id] = intent
        if intent.abort_reason is not None:
            self.hurry(intent)

    def hurry(self, intent: Intent) -> None:
        """A step that is aborted before it began calls no cloud, so it needs no room."""
        if self._queues.get(intent.cloud, {}).pop(intent.id, None):
            self._urgent.append(intent)

    def release(self, intent: Intent) -> None:
        self._admitted.discard(intent.id)

    def has_room(self, rows: Reader) -> bool:
        """Whether a step that is queued could go now."""
        return bool(self._urgent) or any(queue and self._room(rows, cloud) for cloud, queue in self._queues.items())

    def admit(self, rows: Writer) -> list[Intent]:
        """The caller writes their new state, in this transaction."""
        admitted, self._urgent = self._urgent, []
        for cloud, queue in sorted(self._queues.items(), key=lambda entry: entry[0] or ""):
            if queue and len(self._admitted) < self._settings.max_steps_per_stack:
                if cloud is not None:
                    rows.lock_cloud(cloud)
                for key in list(islice(queue, self._room(rows, cloud))):
                    admitted.append(queue.pop(key))
                    self._admitted.add(key)
        for intent in admitted:
            intent.state = PENDING
        return admitted

    def _room(self, rows: Reader, cloud: str | None) -> int:
        room = max(0, self._settings.max_steps_per_stack - len(self._admitted))
        if cloud is None or not room:
            return room
        load = rows.cloud_load(cloud, self._only_root)
        return min(room, share_of(self._settings.max_steps_per_cloud, load, self._project))
