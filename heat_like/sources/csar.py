"""Opens a CSAR, which is a folder or a zip, and finds its entry template."""

import errno
import json
import os
import re
import stat
from collections.abc import Iterator

from heat_like.errors import HeatLikeError, suggest
from heat_like.settings import Limits
from heat_like.template.loading.files import META_FILES

ENTRY_KEY = "Entry-Definitions"
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")
_LARGEST_META = 2**22


class Package:
    """A folder. Files have absolute names; those of a zip are `<root>/<member>`."""

    is_zip = False

    def __init__(self, path: str, limits: Limits) -> None:
        self.path, self.limits = path, limits
        self.root = os.path.abspath(path)
        self.entry = ""
        self.meta: dict[str, str] = {}

    def read(self, name: str, most: int) -> tuple[bytes, bool]:
        """At most `most` bytes, and whether the file is executable."""
        mode = os.stat(name).st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):  # a pipe would block for ever
            raise OSError(errno.EINVAL, "Not a regular file", name)
        with open(name, "rb") as file:
            return file.read(most), bool(mode & stat.S_IXUSR)

    def files_in(self, name: str) -> list[str]:
        """All files below a folder, but for those of state folders."""
        found = []
        for count, (path, is_folder) in enumerate(walk(name), 1):
            if count > self.limits.max_archive_files:
                raise too_many_files(name, self.limits)
            if not is_folder:
                found.append(path)
        return sorted(found)

    def is_file(self, name: str) -> bool:
        return os.path.isfile(name)

    def top_names(self) -> list[str]:
        return sorted(os.listdir(self.root))


def open_package(path: str, limits: Limits) -> Package | None:
    """None for anything but a folder or a zip."""
    if (package := open_files(path, limits)) is not None:
        package.meta = read_meta(package)
        package.entry = find_entry(package)
    return package


def open_files(path: str, limits: Limits) -> Package | None:
    """As `open_package`, but with no look at what it holds."""
    if os.path.isdir(path):
        return Package(path, limits)
    if not os.path.isfile(path):  # a look into a pipe would use up its start
        return None
    try:
        with open(path, "rb") as file:
            start = file.read(4)
    except OSError:
        return None
    if start.startswith(b"\x1f\x8b"):
        raise HeatLikeError(f"{path} is compressed with gzip, and a CSAR is a zip or a folder: unpack it first")
    if start not in _ZIP_STARTS:
        return None
    from heat_like.sources.zipped import ZipPackage

    return ZipPackage(path, limits)


def read_meta(package: Package) -> dict[str, str]:
    """Lines of `Name: value`. Later blocks describe single files, so the first value of a name counts."""
    member = next((name for name in META_FILES if package.is_file(f"{package.root}/{name}")), None)
    if member is None:
        return {}
    pairs: list[list[str]] = []
    for number, line in enumerate(_text_of(package, member, _LARGEST_META).splitlines(), 1):
        if line.strip() in ("", "---", "...") or line.lstrip().startswith("#"):
            continue
        if match := re.match(r"\s*([\w-]+)\s*:(?!//)(.*)", line):
            pairs.append([match[1], match[2].strip()])
        elif line[0].isspace() and pairs:
            pairs[-1].append(line.strip())
        else:
            place = os.path.join(package.path, member)
            raise HeatLikeError(f'{place}:{number}:1: error: a line of TOSCA.meta must have the form "Name: value"')
    meta: dict[str, str] = {}
    for key, *parts in pairs:
        value = " ".join(parts).partition(" #")[0].strip()
        is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
        meta.setdefault(ENTRY_KEY if key.lower() == ENTRY_KEY.lower() else key, value[1:-1] if is_quoted else value)
    return meta


def find_entry(package: Package) -> str:
    if named := package.meta.get(ENTRY_KEY):
        entry = os.path.normpath(package.root + "/" + named.replace("\\", "/"))
        problem = f'{package.path}: TOSCA.meta has "{ENTRY_KEY}: {named}"'
        if not entry.startswith(os.path.join(package.root, "")):
            raise HeatLikeError(f"{problem}, which is outside the CSAR")
        if not package.is_file(entry):
            hint = suggest(named, package.top_names())
            raise HeatLikeError(f"{problem}, but the CSAR has no such file. {hint}".rstrip())
        return entry
    names = top_yaml_files(package)
    # Inputs and imported types often lie beside the template.
    if len(names) > 1:
        texts = {name: _text_of(package, name, package.limits.max_file_size) for name in names}
        for section in ("tosca_definitions_version", "topology_template"):
            names = [name for name in names if re.search(rf"(?m)^{section}\s*:|\"{section}\"", texts[name])] or names
    if len(names) == 1:
        return os.path.join(package.root, names[0])
    found = f"several YAML files ({', '.join(names[:10])})" if names else "no YAML file"
    raise HeatLikeError(
        f"{package.path} has no entry template: no {META_FILES[0]} names one under {ENTRY_KEY}, and its root has"
        f" {found}"
    )


def top_yaml_files(package: Package) -> list[str]:
    try:
        names = [name for name in package.top_names() if re.fullmatch(r"(?is)[^.].*\.ya?ml", name)]
    except OSError as error:
        raise HeatLikeError(f"cannot read {package.path}: {error.strerror}") from None
    return [name for name in names if package.is_file(f"{package.root}/{name}")]


def walk(folder: str, above: tuple[str, ...] = ()) -> Iterator[tuple[str, bool]]:
    """Each file and folder below, and whether it is a folder. Links are followed, but not round in a circle."""
    above = (*above, os.path.realpath(folder))
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if os.path.isfile(entry):
            yield entry.path, False
        elif os.path.isdir(entry) and not is_state_folder(entry.path) and os.path.realpath(entry) not in above:
            yield entry.path, True
            yield from walk(entry.path, above)


def is_state_folder(folder: str) -> bool:
    """Ours holds a key, and opera's holds inputs in clear."""
    return os.path.basename(folder) == ".opera" or any(
        all(os.path.exists(os.path.join(folder, name)) for name in names)
        for names in (("root_file", "instances"), ("key", "heat-like.sqlite"))
    )


def too_many_files(name: str, limits: Limits) -> HeatLikeError:
    most = limits.max_archive_files
    return HeatLikeError(f"{name} holds more than {most} files and folders ([limits] max_archive_files)")


def too_large(name: str, limits: Limits) -> HeatLikeError:
    most = limits.max_archive_size
    return HeatLikeError(f"the files of {name} take more than {most} bytes ([limits] max_archive_size)")


def _text_of(package: Package, member: str, most: int) -> str:
    try:
        content = package.read(os.path.join(package.root, member), most)[0]
    except OSError as error:
        raise HeatLikeError(f"cannot read {os.path.join(package.path, member)}: {error.strerror}") from None
    return content.decode(json.detect_encoding(content), "replace")
