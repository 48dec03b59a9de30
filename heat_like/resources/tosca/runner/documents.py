"""The inventory and the inputs, as files in which Ansible evaluates nothing."""

import os
import sys
from pathlib import Path
from typing import Any

from heat_like.resources.tosca.runner.preload import version

HOST = "opera"  # playbooks written for xOpera may use the name


def inventory(variables: dict[str, Any]) -> dict[str, Any]:
    if variables.get("ansible_connection") == "local":
        variables = variables | {"ansible_python_interpreter": sys.executable}
        # An unbuffered Python would read the module from its pipe a byte at a time.
        if not any(map(os.environ.get, ("ANSIBLE_PIPELINING", "ANSIBLE_SSH_PIPELINING", "PYTHONUNBUFFERED"))):
            variables["ansible_pipelining"] = True
    return {"all": {"hosts": {HOST: variables}}}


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
