"""Which files a template names, and where each may be."""

import posixpath
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from heat_like.template.loading.files import META_FILES, join
from heat_like.template.problems import Report
from heat_like.template.tosca.snippets import Written, entries, items
from heat_like.template.tosca.typesystem.interfaces import INTERFACE_KEYS

IMPORT_KEYS = ("file", "repository", "namespace_prefix", "namespace_uri", "description")
_SIMPLE_PROFILE = "org.oasis-open.tosca.simple"
_VALUE_KEYS = frozenset(("properties", "attributes", "inputs", "outputs", "metadata", "dsl_definitions"))


class Import(NamedTuple):
    """`definition` is empty for an import that is written as a file's name alone."""

    file: Written
    definition: Written


def root_of(entry: str, files: Container[str]) -> str:
    """A name inside the top folder of the CSAR that holds the entry template; without one, the template's own name."""
    folder = entry
    while "://" not in entry and folder != (folder := posixpath.dirname(folder)):
        if any(posixpath.join(folder, meta) in files for meta in META_FILES):
            return posixpath.join(folder, "entry")
    return entry


def places(name: str, base: str, root: str) -> list[str]:
    """Where the file that `base` calls `name` may be: beside it, or else below the root. `/` stands for the root."""
    below_root = join(root, name.lstrip("/"))
    candidates = [below_root, join(base, name)] if name.startswith("/") else [join(base, name), below_root]
    return list(dict.fromkeys(candidates))


def repositories_of(top: Written, report: Report) -> dict[str, Any]:
    return {name: written.value for name, written in entries(top, "repositories", report).items()}


def in_repository(file: str, definition: Written, repositories: dict[str, Any]) -> str | None:
    """The name of a file, as a URL if it is in a repository; None if that repository is unknown."""
    if (name := definition.get("repository").value) is None:
        return file
    repository = repositories.get(str(name))
    url = repository.get("url") if isinstance(repository, dict) else repository
    return f"{url.rstrip('/')}/{file.lstrip('/')}" if isinstance(url, str) else None


def imports_of(top: Written, report: Report) -> Iterator[Import]:
    for written in items(top, "imports", report):
        if str(written.get("profile").value).startswith(_SIMPLE_PROFILE):  # it is always there
            continue
        if isinstance(written.value, dict) and len(written.value) == 1 and "file" not in written.value:
            written = written.get(*written.value)  # up to 1.1, each import has a name
        is_short = not isinstance(written.value, dict)
        yield Import(written, Written({}, written.where)) if is_short else Import(written.get("file"), written)


def artifact_names(top: Written) -> Iterator[Written]:
    """All that could name a file of an operation or an artifact. Faults are left for the check to report."""
    pending = [top]
    for written in pending:
        value, where = written
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(item, dict | list) or key in _VALUE_KEYS:
                continue
            inner = Written(item, where.at(key))
            if key in ("interfaces", "interface_types"):
                for interface in _values(inner):
                    yield from _interface_files(interface)
            elif key == "artifacts":
                yield from (file for file in map(_file_of, _values(inner)) if file and "://" not in file.value)
            pending.append(inner)


def _interface_files(interface: Written) -> Iterator[Written]:
    direct = [operation for operation in _values(interface) if operation.where.path[-1] not in INTERFACE_KEYS]
    for operation in (*direct, *_values(interface.get("operations"))):
        implementation = operation.given("implementation") or operation
        primary = implementation.given("primary") or implementation
        yield from filter(None, map(_file_of, (primary, *items(implementation, "dependencies", Report()))))


def _file_of(artifact: Written) -> Written | None:
    """Nothing is fetched from a repository: the operation that is given its URL does that."""
    file = artifact.given("file") or artifact
    return file if isinstance(file.value, str) and file.value and not artifact.given("repository") else None


def _values(written: Written) -> list[Written]:
    return [written.get(key) for key in written.value] if isinstance(written.value, dict) else []
