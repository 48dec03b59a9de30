"""`tosca package` and `tosca unpackage`."""

import contextlib
import os
import stat
import time
import zipfile
from argparse import Namespace

from heat_like.cli.tosca.console import say
from heat_like.config import read_limits
from heat_like.errors import HeatLikeError
from heat_like.sources import csar
from heat_like.sources.zipped import ZipPackage
from heat_like.template.loading.files import META_FILES

_META = META_FILES[0]
_NEW_META = {"TOSCA-Meta-File-Version": "1.1", "CSAR-Version": "1.1", "Created-By": "heat-like"}


def package(arguments: Namespace) -> None:
    if not os.path.isdir(arguments.folder):
        raise HeatLikeError(f"there is no folder {arguments.folder}")
    if csar.is_state_folder(arguments.folder):
        raise HeatLikeError(f"{arguments.folder} holds the state of a deployment, which must stay out of a CSAR")
    folder = csar.Package(arguments.folder, read_limits(arguments.config_file))
    new_meta = _new_meta(folder, arguments.service_template)
    output = os.path.abspath(arguments.output or _fresh_name("package")).removesuffix(".zip") + ".zip"
    # A failure must leave an earlier archive of that name as it was.
    partial = f"{output}.{os.getpid()}.part"
    try:
        members = _members(folder, output)
        os.makedirs(os.path.dirname(output), exist_ok=True)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            if new_meta:
                info = zipfile.ZipInfo(_META, time.localtime()[:6])
                info.external_attr = (stat.S_IFREG | 0o644) << 16
                archive.writestr(info, new_meta)
                members.pop(_META, None)
            for name, path in members.items():
                archive.write(path, name)
        os.replace(partial, output)
    except OSError as error:
        raise HeatLikeError(f"cannot make {output}: {_cause(error)}") from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(partial)
    say(f"CSAR was created and packed to '{output}'.")


def unpackage(arguments: Namespace) -> None:
    if not os.path.isfile(arguments.csar):
        raise HeatLikeError(f"there is no file {arguments.csar}")
    archive = csar.open_package(arguments.csar, read_limits(arguments.config_file))
    if not isinstance(archive, ZipPackage):
        raise HeatLikeError(f"{arguments.csar} is not a zip")
    destination = os.path.abspath(arguments.destination or _fresh_name("unpackage"))
    _check_before_writing(archive, destination)
    try:
        for folder in ("", *sorted(archive.folders)):
            os.makedirs(os.path.join(destination, folder), exist_ok=True)
        for member in archive.members:
            _extract(archive, member, os.path.join(destination, member))
    except OSError as error:
        raise HeatLikeError(f"cannot unpackage {arguments.csar}: {_cause(error)}") from None
    say(f"The CSAR was unpackaged to '{destination}'.")


def _new_meta(folder: csar.Package, wanted: str | None) -> str | None:
    """None if the folder's own TOSCA.meta will do."""
    folder.meta = csar.read_meta(folder)
    is_named = bool(folder.meta.get(csar.ENTRY_KEY))
    entry = _entry_wanted(folder, wanted) if wanted else csar.find_entry(folder)
    if is_named and entry != csar.find_entry(folder):
        raise HeatLikeError(
            f'the TOSCA.meta of {folder.path} has "{csar.ENTRY_KEY}: {folder.meta[csar.ENTRY_KEY]}", not {wanted}:'
            " edit it, or leave out --service-template"
        )
    if is_named and folder.is_file(os.path.join(folder.root, _META)):
        return None
    meta = _NEW_META | folder.meta | {csar.ENTRY_KEY: os.path.relpath(entry, folder.root)}
    return "".join(f"{key}: {value}\n" for key, value in meta.items())


def _entry_wanted(folder: csar.Package, wanted: str) -> str:
    for path in map(os.path.abspath, (os.path.join(folder.root, wanted), wanted)):
        if path.startswith(os.path.join(folder.root, "")) and folder.is_file(path):
            return path
    raise HeatLikeError(f"there is no service template {wanted} in {folder.path}")


def _members(folder: csar.Package, output: str) -> dict[str, str]:
    """The path of each. An archive past the limits could not be opened again."""
    members, size, output = {}, 0, os.path.realpath(output)
    for path, is_folder in csar.walk(folder.root):
        if os.path.realpath(path) == output:
            continue
        name = os.path.relpath(path, folder.root)
        if name != name.encode(errors="replace").decode():
            raise HeatLikeError(f"a zip cannot hold {path}, whose name is not valid UTF-8")
        members[name] = path
        size += 0 if is_folder else os.path.getsize(path)
        if len(members) > folder.limits.max_archive_files:
            raise csar.too_many_files(folder.path, folder.limits)
        if size > folder.limits.max_archive_size:
            raise csar.too_large(folder.path, folder.limits)
    return members


def _check_before_writing(archive: ZipPackage, destination: str) -> None:
    for name in (*archive.folders, *archive.members):
        if os.path.islink(path := os.path.join(destination, name)):
            raise HeatLikeError(f"{path} is a link, and nothing is unpackaged through one")
    for member in archive.members:
        for _ in archive.pieces(member):  # raises for a damaged one
            pass


def _extract(archive: ZipPackage, member: str, path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)  # it may be a hard link to a file elsewhere
    mode = 0o777 if archive.is_executable(member) else 0o666
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.writelines(archive.pieces(member))


def _fresh_name(command: str) -> str:
    return f"opera-{command}-{os.urandom(3).hex()}"


def _cause(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror)
