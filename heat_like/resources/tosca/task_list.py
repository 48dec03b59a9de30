"""Wraps a list of Ansible tasks, as Clouni runs, in a playbook."""

import json
import re
from typing import Any

_PLAYBOOK = ".heat-like-tasks.yaml"
# Jinja: the names of the outputs that are variables by now.
_SET = "heat_like_outputs | select('in', query('varnames', '.')) | list"


def as_playbook(operation: dict[str, Any]) -> dict[str, Any]:
    """Its inputs are variables that a fact can replace, and its outputs the variables of those names at its end."""
    inputs = operation["inputs"]
    own = [name for name in inputs if re.fullmatch(r"(?!ansible_)[A-Za-z_]\w*", name, re.ASCII)]
    outputs = {"data": f"{{{{ dict({_SET} | zip(query('vars', *({_SET})))) }}}}", "aggregate": False}
    play = {
        "hosts": "all",
        "vars": {name: f"{{{{ heat_like_inputs[{index}] }}}}" for index, name in enumerate(own)},
        "tasks": [
            {"name": "run the task list", "ansible.builtin.include_tasks": "{{ heat_like_tasks }}"},
            *[{"name": "return the outputs", "ansible.builtin.set_stats": outputs}] * bool(operation["outputs"]),
        ],
    }
    given = {
        "heat_like_inputs": [inputs[name] for name in own],
        "heat_like_outputs": operation["outputs"],
        "heat_like_tasks": operation["primary"],
    }
    return operation | {
        "primary": _PLAYBOOK,
        "files": operation["files"] | {_PLAYBOOK: json.dumps([play])},
        "inputs": {name: value for name, value in inputs.items() if name not in own} | given,
    }
