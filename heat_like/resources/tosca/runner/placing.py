"""Puts artifacts at their paths for the time of a playbook: directly on this machine, by playbooks on another."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from heat_like.resources.tosca.runner.documents import HOST, write_data

_PLACING = [
    {
        "name": "make the folder of an artifact",
        "ansible.builtin.file": {"path": "{{ item.path | dirname or '.' }}", "state": "directory"},
        "loop": "{{ heat_like_placements }}",
    },
    {
        "name": "copy an artifact to its path",
        "ansible.builtin.copy": {"src": "{{ item.source }}", "dest": "{{ item.path }}", "mode": "preserve"},
        "loop": "{{ heat_like_placements }}",
    },
]
_REMOVING = [
    {
        "name": "look for an artifact",
        "ansible.builtin.stat": {"path": "{{ item.path }}", "follow": True, "get_checksum": False},
        "loop": "{{ heat_like_placements | selectattr('remove') | list }}",
        "register": "heat_like_found",
    },
    {
        "name": "remove an artifact",
        "ansible.builtin.file": {
            "path": "{{ item.item.path ~ ('/' ~ item.item.name if item.stat.isdir else '') }}",
            "state": "absent",
        },
        "loop": "{{ heat_like_found.results | selectattr('stat.exists') | list }}",
    },
]


class NotPlaced(Exception):
    """The message is for the user."""


@contextlib.contextmanager
def placed_here(work: Path, placements: list[dict[str, Any]]) -> Iterator[None]:
    with contextlib.ExitStack() as removals:
        for placement in placements:
            target = work / os.path.expanduser(placement["path"])
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                copy = Path(shutil.copy(work / placement["file"], target))
            except shutil.SameFileError:
                continue
            except OSError as error:
                raise NotPlaced(f"cannot copy an artifact to its path: {placement['path']}: {error.strerror}") from None
            if placement["remove"]:
                removals.callback(copy.unlink, missing_ok=True)
        yield


def write_playbooks(folder: Path, work: Path, placements: list[dict[str, Any]]) -> tuple[list[str], list[str]]:
    """The arguments that copy the artifacts to the host, and those that remove them, if any are to be removed."""
    items = [item | {"source": str(work / item["file"]), "name": os.path.basename(item["file"])} for item in placements]
    data = write_data(folder / "placements.yaml", {"heat_like_placements": items})

    def write(name: str, tasks: object) -> list[str]:
        (folder / name).write_text(json.dumps([{"hosts": HOST, "gather_facts": False, "tasks": tasks}]))
        return ["-e", f"@{data}", str(folder / name)]

    removes_any = any(item["remove"] for item in items)
    return write("place.json", _PLACING), write("remove.json", _REMOVING) if removes_any else []
