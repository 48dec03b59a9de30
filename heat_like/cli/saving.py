"""Saves a command's result in the file that a flag names."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from heat_like.errors import HeatLikeError

# These may lead to a plain file, which the shell holds open.
_DESCRIPTORS = ("/dev/std", "/dev/fd/", "/proc/")


def save(path: str, content: str | bytes, *, mode_from: str = "", is_secret: bool = False) -> None:
    """A failure leaves the file as it was. It keeps its mode and owner; a new one gets the mode of `mode_from`.

    A secret is for this user alone, whoever could read the file before.
    """
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with writing(path):
        if is_stream(path):
            with open(path, "wb") as stream:
                stream.write(data)
        else:
            _replace(os.path.realpath(path), data, mode_from, is_secret)


def is_stream(path: str) -> bool:
    """True for a device or a pipe, which must not be replaced. Raises OSError if the path cannot take data."""
    if not os.path.basename(path) or os.path.isdir(path):
        raise OSError(0, "it does not name a file")
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        return False
    if not os.access(path, os.W_OK):
        raise OSError(0, "it is not writable")
    return not stat.S_ISREG(mode) or path.startswith(_DESCRIPTORS)


@contextmanager
def writing(what: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # a reader that has gone needs no message
        raise
    except (OSError, ValueError) as error:
        raise HeatLikeError(f"cannot write {what}: {getattr(error, 'strerror', None) or error}") from None


def _replace(target: str, data: bytes, mode_from: str, is_secret: bool) -> None:
    model = None if is_secret else next(filter(os.path.isfile, (target, mode_from)), None)
    partial = os.path.join(os.path.dirname(target), f".heat-like-{os.urandom(6).hex()}.part")
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if is_secret or model else 0o666)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        if model:
            shutil.copymode(model, partial)
        if model == target:
            with suppress(OSError):  # only root can give a file away
                os.chown(partial, (status := os.stat(target)).st_uid, status.st_gid)
        os.replace(partial, target)
    finally:
        with suppress(OSError):
            os.unlink(partial)
