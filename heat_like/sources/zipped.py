"""Reads a zipped CSAR in place. An archive that is unsafe or too large is refused as a whole, when it is opened."""

import contextlib
import copy
import errno
import io
import lzma
import os
import posixpath
import re
import stat
import struct
import unicodedata
import weakref
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from typing import IO, cast

from heat_like.errors import HeatLikeError
from heat_like.settings import Limits
from heat_like.sources.csar import Package, too_large, too_many_files

_ENCRYPTED, _NAMED_IN_UTF_8 = 0x1, 0x800
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error, EOFError, ValueError, OSError, OverflowError)
_PIECE = 4096  # zipfile expands all that it reads of LZMA, whatever was asked for
_LONGEST_NAME, _MOST_HOPS = 4096, 16


class ZipPackage(Package):
    """`members` are the files, by their clean names. A link stands for what it leads to."""

    is_zip = True

    def __init__(self, path: str, limits: Limits) -> None:
        super().__init__(path, limits)
        self.members: dict[str, zipfile.ZipInfo] = {}
        self.folders: set[str] = set()
        self._size = 0
        with self._reading("its list of files"):
            file = _CountingFile(path)
            weakref.finalize(self, file.close)
            file.limits = limits
            self._zip = zipfile.ZipFile(file)
            file.limits = None
        self._list_members()
        self._names = sorted(self.members)

    def read(self, name: str, most: int) -> tuple[bytes, bool]:
        member = self._member(name)
        if member not in self.members:
            code = errno.EISDIR if member in self.folders or not member else errno.ENOENT
            raise OSError(code, os.strerror(code), name)
        content = bytearray()
        for piece in self.pieces(member):
            content += piece
            if len(content) > most:
                break
        return bytes(content[:most]), self.is_executable(member)

    def files_in(self, name: str) -> list[str]:
        return [f"{self.root}/{member}" for member in _below(self._member(name), self._names)]

    def is_file(self, name: str) -> bool:
        return self._member(name) in self.members

    def top_names(self) -> list[str]:
        return sorted(name for name in (*self.members, *self.folders) if "/" not in name)

    def is_executable(self, member: str) -> bool:
        return bool(self.members[member].external_attr >> 16 & stat.S_IXUSR)

    def pieces(self, member: str) -> Iterator[bytes]:
        """Never more than the size that the archive states, which is what the limit has counted."""
        return self._pieces(member, self.members[member])

    def _pieces(self, member: str, info: zipfile.ZipInfo) -> Iterator[bytes]:
        left = info.file_size
        with self._reading(member), self._open(info) as stream:
            while piece := stream.read(_PIECE):
                if (left := left - len(piece)) < 0:
                    raise zipfile.BadZipFile("it is larger than the archive states")
                yield piece

    def _open(self, info: zipfile.ZipInfo) -> IO[bytes]:
        if info.compress_type != zipfile.ZIP_BZIP2:
            return self._zip.open(info)
        import bz2

        # zipfile would expand one piece of bzip2 to gigabytes at once. The stream has checksums of its own.
        raw = copy.copy(info)
        raw.compress_type, raw.file_size = zipfile.ZIP_STORED, info.compress_size
        del raw.CRC
        return cast(IO[bytes], bz2.open(self._zip.open(raw)))

    def _member(self, name: str) -> str:
        """What lies outside gets a name that no member has."""
        return unicodedata.normalize("NFC", os.path.relpath(name, self.root)) if name != self.root else ""

    def _list_members(self) -> None:
        named = [(self._clean_name(info), info) for info in self._zip.infolist()]
        named = [(name, info) for name, info in named if name and not _is_litter(name)]
        top = _wrapping_folder([name for name, info in named if not _is_folder(info)])
        links: dict[str, str] = {}
        for full_name, info in named:
            if not full_name.startswith(top):
                continue
            name = full_name.removeprefix(top)
            if _is_folder(info):
                self._add_folder(name)
                continue
            if info.flag_bits & _ENCRYPTED:
                raise HeatLikeError(f"{self.path} is encrypted: unpack it with its password, and give the folder")
            if info.compress_type not in _METHODS:
                raise self._refusal(name, f"is compressed by method {info.compress_type}; zip it again with deflate")
            if stat.S_ISLNK(info.external_attr >> 16):
                target = next(self._pieces(name, info), b"").decode(errors="replace")
                links[name] = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
            else:
                self._add_file(name, info)
        self._add_links(links)
        if both := self.folders & self.members.keys():
            raise self._refusal(min(both), "is both a file and a folder")

    def _add_links(self, links: dict[str, str]) -> None:
        files = sorted(self.members)
        for name, target in links.items():
            for _ in range(_MOST_HOPS):
                target = links.get(target, target)
            if target in self.members:
                self._add_file(name, self.members[target])
            elif target in self.folders:
                self._add_folder(name)
                for member in _below(target, files):
                    self._add_file(name + member.removeprefix(target), self.members[member])
            else:
                raise self._refusal(name, "is a link that leads outside the archive, or to nothing")

    def _add_file(self, name: str, info: zipfile.ZipInfo) -> None:
        self.members[name] = info
        self._size += info.file_size
        if self._size > self.limits.max_archive_size:
            raise too_large(self.path, self.limits)
        self._add_folder(posixpath.dirname(name))

    def _add_folder(self, name: str) -> None:
        while name and name not in self.folders:
            self.folders.add(name)
            name = posixpath.dirname(name)
        if len(self.members) + len(self.folders) > self.limits.max_archive_files:
            raise too_many_files(self.path, self.limits)

    def _clean_name(self, info: zipfile.ZipInfo) -> str:
        name = info.filename
        if not info.flag_bits & _NAMED_IN_UTF_8:
            with contextlib.suppress(UnicodeError):  # macOS and Info-ZIP write UTF-8 without saying so
                name = name.encode("cp437").decode()
        if len(name) > _LONGEST_NAME:
            raise self._refusal(name[:60] + "...", f"has a name of more than {_LONGEST_NAME} characters")
        parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name))
        if ".." in parts or re.match(r"[/\\]+[^/\\]|[A-Za-z]:[/\\]", name):
            raise self._refusal(name, "lies outside the archive's folder")
        return "/".join(part for part in parts if part not in ("", "."))

    def _refusal(self, member: str, cause: str) -> HeatLikeError:
        return HeatLikeError(f'{self.path}: the member "{member}" {cause}')

    @contextlib.contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        try:
            yield
        except (*_DAMAGE, NotImplementedError) as error:
            cause = "it is cut short" if isinstance(error, EOFError) or "not a zip" in str(error) else error
            raise HeatLikeError(f"{self.path} is a damaged zip: cannot read {what}: {cause}") from None


class _CountingFile(io.FileIO):
    """zipfile reads the list of members at once, and would then take many seconds to parse millions of them."""

    limits: Limits | None = None

    def read(self, size: int | None = -1, /) -> bytes:
        if self.limits is None:
            return super().read(size)
        if (size or 0) > self.limits.max_archive_files * 2 * _LONGEST_NAME:
            raise too_many_files(str(self.name), self.limits)
        content = super().read(size)
        # The litter of macOS can double the number; the exact count comes later.
        if content.count(b"PK\x01\x02") > 2 * self.limits.max_archive_files + 2:
            raise too_many_files(str(self.name), self.limits)
        return content


def _is_folder(info: zipfile.ZipInfo) -> bool:
    return info.filename.endswith(("/", "\\")) or stat.S_ISDIR(info.external_attr >> 16)


def _is_litter(name: str) -> bool:
    last = posixpath.basename(name)
    return name.partition("/")[0] == "__MACOSX" or last == ".DS_Store" or last.startswith("._")


def _wrapping_folder(files: list[str]) -> str:
    """People zip a CSAR's folder as often as its content."""
    folder = posixpath.commonpath([posixpath.dirname(name) for name in files] or [""])
    return f"{folder}/".removesuffix("TOSCA-Metadata/") if folder else ""


def _below(folder: str, names: list[str]) -> list[str]:
    """`names` are sorted, and "0" follows the slash."""
    return names[bisect_left(names, folder + "/") : bisect_left(names, folder + "0")] if folder else names
