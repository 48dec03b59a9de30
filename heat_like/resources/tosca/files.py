"""The files of an operation: its work folder, and the artifacts that go from there to the host."""

from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from heat_like.resources.contract import StepFailed
from heat_like.template.tosca.files.packing import unpack_file


class File(NamedTuple):
    content: bytes
    is_executable: bool = False

    @property
    def mode(self) -> int:
        return 0o755 if self.is_executable else 0o644


class Placement(NamedTuple):
    """A file of the work folder, and its path on the host. If that is a folder, the file goes into it."""

    file: str
    path: str
    remove: bool


def checked_name(name: str) -> str:
    path = PurePosixPath(name)
    if not path.parts or path.is_absolute() or ".." in path.parts or "\0" in name:
        raise StepFailed(f'the file name "{name}" is not inside the folder of the operation')
    return str(path)


def unpacked_files(operation: dict[str, Any]) -> dict[str, File]:
    files = {}
    for name, text in operation["files"].items():
        try:
            files[checked_name(name)] = File(*unpack_file(text))
        except ValueError:
            raise StepFailed(f'the content of the file "{name}" is damaged') from None
    for name in files:
        for parent in map(str, PurePosixPath(name).parents):
            if parent in files:
                raise StepFailed(f'"{parent}" is both a file and a folder of the operation')
    if checked_name(operation["primary"]) not in files:
        raise StepFailed(f'the operation has no file "{operation["primary"]}"')
    return files


def write_files(folder: Path, files: dict[str, File]) -> None:
    for name, file in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
        path.chmod(file.mode)


def placements(operation: dict[str, Any], files: dict[str, File]) -> list[Placement]:
    """One for each file, also where the artifact is a folder."""
    found = []
    for placement in operation.get("placements", ()):
        artifact, path, remove = checked_name(placement["file"]), placement["path"], placement["remove"]
        if not path or "\0" in path:
            raise StepFailed(f'the artifact "{artifact}" has no usable path on the host')
        if artifact in files:
            target = path + PurePosixPath(artifact).name if path.endswith("/") else path
            found.append(Placement(artifact, target, remove))
        elif names := [name for name in files if name.startswith(f"{artifact}/")]:
            found += [Placement(name, path.rstrip("/") + name.removeprefix(artifact), remove) for name in names]
        else:
            raise StepFailed(f'the operation has no file "{artifact}"')
    return found
