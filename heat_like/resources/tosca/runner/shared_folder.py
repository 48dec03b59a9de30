"""The temporary folder that the warm process shares with its runs. A lock on it says that the process is alive."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from pathlib import Path

_PREFIX = "heat-like-ansible-"


class SharedFolder:
    def __init__(self) -> None:
        _remove_abandoned()
        while not self._make():
            pass

    def release(self) -> None:
        """For a fork, which must not keep the folder from being cleared away after the warm process."""
        os.close(self._lock)

    def remove(self) -> None:
        _remove(self.path)

    def _make(self) -> bool:
        """False if another process took it for abandoned before it was locked."""
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX))
        try:
            self._lock = os.open(self.path, os.O_RDONLY)
        except FileNotFoundError:
            return False
        with contextlib.suppress(OSError):  # on a file system without locks, none is taken for abandoned
            fcntl.flock(self._lock, fcntl.LOCK_SH)
        if not (is_there := self.path.exists()):
            self.release()
        return is_there


def _remove_abandoned() -> None:
    """Those of this user's warm processes that were killed."""
    for path in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError), contextlib.ExitStack() as closing:
            lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            closing.callback(os.close, lock)
            if os.fstat(lock).st_uid == os.geteuid():
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove(path)


def _remove(path: Path) -> None:
    # Runs outlive the warm process. Under another name, they can put nothing into the folder while it is emptied.
    with contextlib.suppress(OSError):
        path = path.rename(f"{path}-")
    shutil.rmtree(path, ignore_errors=True)
