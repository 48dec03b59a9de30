"""Shares among runs the archives in which Ansible sends its own modules to a host. They hold code, and no arguments.

Building one, and compiling its source on the host, is most of the time that a short task takes.
"""

import base64
import contextlib
import dataclasses
import hashlib
import importlib.util
import io
import marshal
import os
import pickle
import shutil
import zipfile
from pathlib import Path

_OWN_MODULES = "ansible.modules."
_UNCHECKED_PYC = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


class Payloads:
    """Any failure here costs only time. The shared folder goes when the warm process does, perhaps during a run."""

    def __init__(self, shared_folder: Path, local_tmp: Path) -> None:
        self._plain, self._compiled, self._code = (shared_folder / name for name in ("plain", "compiled", "code"))
        self._cache = local_tmp / "ansiballz_cache"
        self._withdrawn = local_tmp / "has-own-module-utils"
        self._new: list[str] = []

    def lend(self, is_local: bool) -> None:
        """Compiled code is of use only to our own Python. Another would pass over it."""
        self._cache.mkdir()
        for folder in (self._compiled, self._plain) if is_local else (self._plain,):
            for path in folder.glob(f"{_OWN_MODULES}*"):
                with contextlib.suppress(OSError):
                    _copy(path, self._cache / path.name)

    def withdraw(self) -> None:
        """For a run that brings module_utils, which may replace those in the archives."""
        self._withdrawn.touch()
        for path in self._cache.glob(f"{_OWN_MODULES}*"):
            path.unlink(missing_ok=True)

    def collect(self) -> None:
        if self._withdrawn.exists():
            return
        for path in self._cache.glob(f"{_OWN_MODULES}*"):
            if not path.name.endswith((".lock", "-part")) and not (self._plain / path.name).exists():
                with contextlib.suppress(OSError):
                    _publish(self._plain / path.name, path.read_bytes())
                    self._new.append(path.name)

    def compile_collected(self) -> None:
        for name in self._new:
            with contextlib.suppress(Exception):
                entry = (self._plain / name).read_bytes()
                if entry.startswith(pickle.PROTO):  # from 2.19
                    cached = pickle.loads(entry)
                    entry = pickle.dumps(dataclasses.replace(cached, zip_data=self._with_code(cached.zip_data)))
                else:
                    entry = self._with_code(entry)
                _publish(self._compiled / name, entry)

    def _with_code(self, encoded: bytes) -> bytes:
        buffer = io.BytesIO(base64.b64decode(encoded))
        with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name in archive.namelist():
                if name.endswith(".py"):
                    archive.writestr(f"{name}c", self._pyc(name, archive.read(name)))
        return base64.b64encode(buffer.getvalue())

    def _pyc(self, name: str, source: bytes) -> bytes:
        """Kept, since most files are in every archive."""
        path = self._code / hashlib.sha256(name.encode() + source).hexdigest()
        if not path.exists():
            with contextlib.suppress(FileExistsError):
                _publish(path, _UNCHECKED_PYC + marshal.dumps(compile(source, name, "exec", dont_inherit=True)))
        return path.read_bytes()


def _copy(source: Path, target: Path) -> None:
    """Not a symbolic link, which would dangle once the warm process has ended."""
    if not target.exists():
        try:
            os.link(source, target)
        except OSError:
            shutil.copyfile(source, part := target.with_name("copy-part"))
            part.rename(target)


def _publish(path: Path, content: bytes) -> None:
    """The file appears whole. Raises FileExistsError if another run came first."""
    path.parent.mkdir(exist_ok=True)
    part = path.with_name(f"part-{os.getpid()}")
    part.write_bytes(content)
    try:
        os.link(part, path)
    finally:
        part.unlink()
