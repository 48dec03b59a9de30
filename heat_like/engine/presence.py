"""Tells whether the process that owns a stack, or has claimed a step, is alive."""

import contextlib
import fcntl
import time
import uuid
from pathlib import Path

from heat_like.db.store import StoreError


class Presence:
    """Each process holds a lock on a file named by its id. The system drops the lock the moment that it dies."""

    def __init__(self, state_dir: str) -> None:
        self.id = str(uuid.uuid4())
        self._folder = Path(state_dir, "processes")
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self._file = open(self._folder / self.id, "wb")  # noqa: SIM115  held until `leave`
            fcntl.flock(self._file, fcntl.LOCK_EX)
        except OSError as error:
            raise StoreError(f"cannot use the state folder {state_dir}: {error.strerror}") from None

    def is_alive(self, process_id: str | None) -> bool:
        if process_id in (None, self.id):
            return process_id is not None
        path = self._folder / str(process_id)
        try:
            with open(path, "rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                path.unlink(missing_ok=True)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def living(self) -> dict[str, float]:
        """When each living process started."""
        found = {}
        for path in self._folder.iterdir():
            with contextlib.suppress(FileNotFoundError):
                started_at = path.stat().st_mtime
                # A file that is only a moment old may not be locked yet, and asking would remove it.
                if time.time() - started_at < 1 or self.is_alive(path.name):
                    found[path.name] = started_at
        return found

    def leave(self) -> None:
        (self._folder / self.id).unlink(missing_ok=True)
        self._file.close()
