"""An operation as one script for the hook `script` of Heat's agents, which pass inputs as environment variables."""

import base64
import json
import posixpath
import re
from shlex import quote

from heat_like.template.evaluator.function import BadValue
from heat_like.template.tosca.compiled.specs import SCRIPT, TASKS
from heat_like.template.tosca.files.packing import unpack_file
from heat_like.translate.steps import Operation

_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_START = """\
#!/bin/sh
set -e
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"""


def agent_script(step: Operation) -> str:
    """Raises BadValue."""
    for name in (*step.inputs, *step.outputs):
        if not _VARIABLE.fullmatch(name):
            raise BadValue("{} cannot be the name of an environment variable", name)
    if step.timeout or step.typed or (step.outputs and step.kind not in (SCRIPT, TASKS)):
        what = "a timeout" if step.timeout else "outputs that are no text" if step.typed else "the outputs of set_stats"
        raise BadValue(f"a software deployment has nothing for {what}")
    files = {name: unpack_file(packed)[0] for name, packed in step.files.items()}
    if step.kind == SCRIPT:
        command, files[step.primary] = _script_command(step, files[step.primary])
    else:
        command, files[".playbook.yaml"] = _playbook_command(step)
    lines = [line for name, content in files.items() for line in _writing(name, content)]
    for one in step.placements:
        lines.append(f"mkdir -p -- {quote(posixpath.dirname(one['path']) or '.')}")
        lines.append(f"cp -- {quote(one['file'])} {quote(one['path'])}")
    removals = [f"rm -f -- {quote(one['path'])}" for one in step.placements if one["remove"]]
    return _START + "\n".join([*lines, command, *removals, ""])


def _script_command(step: Operation, content: bytes) -> tuple[str, bytes]:
    """An output is the variable of its name when the script ends."""
    path = quote(f"./{step.primary}")
    command = f"chmod +x {path}; {path}" if content.startswith(b"#!") else f"bash {path}"
    if not step.outputs:
        return command, content
    start = content.find(b"\n") + 1 if content.startswith(b"#!") else 0
    if start and not re.search(rb"\b(ba|da|k|z)?sh\b", content[:start]):
        raise BadValue("only a shell script's outputs can be kept")
    saves = "; ".join(f'printf %s "${{{name}-}}" >"$heat_outputs_path.{name}"' for name in step.outputs)
    return command, content[:start] + f"trap {quote(saves)} EXIT; ".encode() + content[start:]


def _playbook_command(step: Operation) -> tuple[str, bytes]:
    """What a look-up gives is never a template."""
    variables = {name: f"{{{{ lookup('env', '{name}') }}}}" for name, value in step.inputs.items() if value is not None}
    variables["ansible_python_interpreter"] = "{{ ansible_playbook_python }}"
    if "{" in step.primary:
        raise BadValue("Ansible would take the name {} for a template", step.primary)
    saves = [
        {
            "copy": {
                "dest": f"{{{{ lookup('env', 'heat_outputs_path') }}}}.{name}",
                "content": f"{{{{ {name} | default('') }}}}",
            }
        }
        for name in step.outputs
    ]
    play = (
        {"hosts": "all", "tasks": [{"include_tasks": step.primary}, *saves]}
        if step.kind == TASKS
        else {"import_playbook": step.primary}
    )
    return "ansible-playbook -i localhost, -c local .playbook.yaml", json.dumps([play | {"vars": variables}]).encode()


def _writing(name: str, content: bytes) -> list[str]:
    lines = [f"mkdir -p -- {quote(folder)}"] if (folder := posixpath.dirname(name)) else []
    text = content.decode(errors="replace")
    if text.encode() == content and text.replace("\n", "").replace("\t", "").isprintable():
        return [*lines, f"printf %s {quote(text)} >{quote(f'./{name}')}"]
    return [*lines, f"printf %s {base64.b64encode(content).decode()} | base64 -d >{quote(f'./{name}')}"]
