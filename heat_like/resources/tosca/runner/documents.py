"""The files that we write for Ansible: data that it must not evaluate, and the playbooks that place artifacts."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from heat_like.resources.tosca.runner.preload import version

_HOST = "opera"  # playbooks written for xOpera may use the name


def inventory(variables: dict[str, Any]) -> dict[str, Any]:
    if variables.get("ansible_connection") == "local":
        variables = variables | {"ansible_python_interpreter": sys.executable}
        if not {"ANSIBLE_PIPELINING", "ANSIBLE_SSH_PIPELINING"} & set(os.environ):
            variables["ansible_pipelining"] = True
    return {"all": {"hosts": {_HOST: variables}}}


def write_data(path: Path, data: dict[str, Any]) -> str:
    """Write YAML in which no text is a template. JSON would not do: Ansible gives some of its keys a meaning."""
    import yaml

    class Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
        pass

    # From 2.19, a tag on a text makes "1" a number. Before, a tag on the whole empties what is nested.
    tags_whole = version() >= (2, 19)
    tag = "tag:yaml.org,2002:str" if tags_whole else "!unsafe"
    Dumper.add_representer(
        str, lambda dumper, text: dumper.represent_scalar(tag, text.encode(errors="replace").decode(), style='"')
    )
    path.write_text(("--- !unsafe\n" if tags_whole else "---\n") + yaml.dump(data, Dumper=Dumper, sort_keys=False))
    return str(path)


def write_placement_playbooks(
    folder: Path, work: Path, placements: list[dict[str, Any]]
) -> tuple[list[str], list[str]]:
    """The arguments that copy the artifacts to the host, and those that remove them, if any are to be removed."""
    items = [item | {"source": str(work / item["file"]), "name": os.path.basename(item["file"])} for item in placements]
    data = write_data(folder / "placements.yaml", {"heat_like_placements": items})

    def write(name: str, tasks: list[dict[str, Any]]) -> list[str]:
        (folder / name).write_text(json.dumps([{"hosts": _HOST, "gather_facts": False, "tasks": tasks}]))
        return ["-e", f"@{data}", str(folder / name)]

    placing = [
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
    removing = [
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
    removes_any = any(item["remove"] for item in items)
    return write("place.json", placing), write("remove.json", removing) if removes_any else []
