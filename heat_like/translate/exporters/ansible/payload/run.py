"""Runs the TOSCA operation that is described on standard input, unless its record says that it has run.

It is part of the playbook, and needs only the Python that Ansible runs with. Each operation gets a folder and a
process of its own, so that none sees the inputs or the facts of another.
"""

import base64
import codecs
import contextlib
import hashlib
import io
import json
import os
import re
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
import uuid
from pathlib import Path, PurePosixPath
from shlex import quote
from typing import Any

import yaml

ENDED = "heat-like-ended"
SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh")
SHELLS_OWN = (
    r"_|BASH(_\w+|OPTS|PID)?|SHELLOPTS|ENV|PS[0-4]|PROMPT_COMMAND|MAIL(PATH|CHECK)|IFS|OPTIND|S?RANDOM|SECONDS"
    r"|HISTCMD|LINENO|E?UID|PPID|GROUPS|ZDOTDIR|HEAT_LIKE_\w+"
)
CALLBACK = """
import json, pathlib
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "heat_like_stats"

    def v2_playbook_on_stats(self, stats):
        data = {name: value for own in stats.custom.values() for name, value in own.items()}
        pathlib.Path(__file__).with_name("stats.json").write_text(json.dumps(data, default=str))
"""
# A script may set a trap of its own in place of this one, so `exit` reports too.
CAPTURE = """
heat_like_kept=${HEAT_LIKE_OUTPUTS%%/*}/variables
heat_like_keep() { if [ "${BASHPID:-$$}" = $$ ]; then { %s } >|"$heat_like_kept"; fi; return "$1"; }
heat_like_exit() { { heat_like_keep $? && :; } 2>/dev/null; \\exit "$@"; }
trap '{ heat_like_keep 0; } 2>/dev/null' EXIT
[ -z "${BASH_VERSION-}" ] || shopt -s expand_aliases
alias exit=heat_like_exit
"""


class Failure(Exception):
    """The message is for the user."""


class Run:
    def __init__(self, operation: dict[str, Any], folder: Path) -> None:
        self.operation, self.folder, self.work = operation, folder, folder / "work"
        self.inputs, self.outputs = operation.get("inputs", {}), operation.get("outputs", [])
        self.host, self.timeout = operation.get("host"), operation.get("timeout")
        for name, file in operation["files"].items():
            (path := self.work / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file["text"].encode() if "text" in file else base64.b64decode(file["base64"]))
            path.chmod(0o755 if file.get("is_executable") else 0o644)
        self.primary = self.work / operation["file"]

    def playbook(self) -> dict[str, Any]:
        inputs = self.write_data("inputs.yaml", {variable(name): value for name, value in self.inputs.items()})
        arguments = ["-e", f"@{inputs}", str(self.primary)]
        if self.operation["kind"] == "task list":
            data = "{{ {item: lookup('ansible.builtin.vars', item, default=none)} }}"
            tasks = [
                {"name": "Set the inputs", "ansible.builtin.include_vars": inputs, "no_log": True},
                {"ansible.builtin.import_tasks": "{{ heat_like_tasks }}"},
                {
                    "name": "Return the outputs",
                    "ansible.builtin.set_stats": {"data": data},
                    "loop": "{{ heat_like_names }}",
                },
            ]
            own = {"heat_like_tasks": str(self.primary), "heat_like_names": list(map(variable, self.outputs))}
            # Beside the list, since Ansible looks for roles and files beside the playbook.
            (play := self.work / ".heat-like.json").write_text(json.dumps([{"hosts": "all", "tasks": tasks}]))
            arguments = ["-e", f"@{self.write_data('own.yaml', own)}", str(play)]
        placing, removing = self.placements()
        try:
            if placing:
                self.shell(placing, "cannot copy an artifact to its path")
            self.ansible(arguments, self.timeout)
            stats = json.loads((self.folder / "callbacks" / "stats.json").read_text())
        finally:
            if removing:
                self.shell(removing, "cannot remove an artifact")
        return {name: stats.get(name, stats.get(variable(name))) for name in self.outputs}

    def script(self) -> dict[str, Any]:
        artifacts = [self.work / one["file"] for one in self.operation.get("placements", ())]
        for path in {self.primary, *self.work.rglob("*.sh"), *self.work.rglob("*.bash")}:
            if path.is_file() and (path == self.primary or path not in artifacts):
                path.write_bytes(as_unix_text(path.read_bytes()))
        text = self.primary.read_bytes()
        first = text.partition(b"\n")[0] + b"\n" if text.startswith(b"#!") else b""
        words, variables = first[2:].decode(errors="replace").strip().split(maxsplit=1), self.environment(text)
        is_shell = not words or any(PurePosixPath(word).name in SHELLS for word in " ".join(words).split())
        if self.outputs and is_shell and b"\0" not in text:
            names = map(variable, self.outputs)
            prints = " ".join(f'[ -z "${{{name}+set}}" ] || printf "%s\\000" "{name}=${name}";' for name in names)
            variables["HEAT_LIKE_CAPTURE"] = CAPTURE % prints
            self.primary.write_bytes(first + b'eval "$HEAT_LIKE_CAPTURE"; ' + text[len(first) :] + b"\n\nexit\n")
        self.primary.chmod(0o755)
        program = " ".join(map(quote, words)) or ("" if b"\0" in text[:80] else '"$(command -v bash || echo sh)"')
        # Ending ssh does not end what it has started.
        limit = (
            f"$(command -v timeout >/dev/null && echo timeout -k 1 {self.timeout})"
            if self.timeout and self.host
            else ""
        )
        placing, removing = self.placements()
        lines = [
            'cd "$folder/work"',
            *placing,
            ': >"$folder/variables"; : >"$folder/outputs"',
            f'printf %s {quote(json.dumps(self.inputs))} >"$folder/inputs.json"',
            "status=0; (",
            'export HEAT_LIKE_INPUTS="$folder/inputs.json" HEAT_LIKE_OUTPUTS="$folder/outputs"',
            f'set -- {limit} {program} "$PWD"/{quote(self.operation["file"])}',
            *(f"export {name}={quote(value)}" for name, value in variables.items()),
            # A file, because ssh would wait for a server that the script starts and that keeps its pipe.
            'exec "$@") </dev/null >"$folder/log" 2>&1 || status=$?',
            *removing,
            '[ "$status" = 0 ] || { tail -n 20 "$folder/log"; echo "exit status $status"; exit 1; }',
            f'echo {ENDED}; base64 <"$folder/variables"; echo {ENDED}; base64 <"$folder/outputs"',
        ]
        said = self.shell(lines, "the script failed", self.timeout)
        kept, written = (base64.b64decode(part).decode(errors="replace") for part in said.split(ENDED)[-2:])
        variables = dict(entry.partition("=")[::2] for entry in kept.split("\0"))
        texts = {name: variables.get(variable(name)) for name in self.outputs}
        if written.lstrip().startswith("{"):
            exact = parsed(written, "what the script wrote to $HEAT_LIKE_OUTPUTS")
        else:
            exact, texts = {}, texts | dict(line.partition("=")[::2] for line in re.split("\r?\n", written))
        for name in self.operation.get("typed", ()):
            with contextlib.suppress(ValueError, TypeError):
                texts[name] = json.loads(texts[name] or "")
        return {name: exact.get(name, texts[name]) for name in self.outputs}

    def environment(self, script: bytes) -> dict[str, str]:
        variables: dict[str, str] = {}
        for name in sorted(self.inputs, key=lambda name: variable(name) != name):
            if (value := self.inputs[name]) is None:
                continue
            key, text = variable(name), value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            is_special = re.fullmatch(SHELLS_OWN, key) and (key != "ENV" or re.search("[$`]", text))
            if not (is_special or key in variables or "\0" in text or len(f"{key}={text}".encode()) >= 2**17):
                variables[key] = text
            elif b"HEAT_LIKE_INPUTS" not in script:
                raise Failure(f'the input "{name}" cannot be an environment variable: read $HEAT_LIKE_INPUTS')
        return variables

    def placements(self) -> tuple[list[str], list[str]]:
        """The commands that copy the artifacts to their paths, and those that remove them."""
        placing, removing = [], []
        for one in self.operation.get("placements", ()):
            source = self.work / one["file"]
            for file in sorted(filter(Path.is_file, source.rglob("*"))) if source.is_dir() else [source]:
                path = f"{one['path']}/{file.relative_to(source)}" if source.is_dir() else one["path"]
                path += file.name * path.endswith("/")
                target = f'"$HOME"{quote(path[1:])}' if path.startswith("~/") else quote(path)
                find = f'target={target}; [ ! -d "$target" ] || target="$target"/{quote(file.name)}'
                copy = f'"$folder/work"/{quote(str(file.relative_to(self.work)))}'
                placing.append(f'{find}; mkdir -p -- "$(dirname -- "$target")"')
                placing.append(f'[ {copy} -ef "$target" ] || cp -- {copy} "$target"')
                removing += [f'{find}; rm -f -- "$target"'] * one["remove"]
        return placing, removing

    def shell(self, lines: list[str], failure: str, timeout: int | None = None) -> str:
        """Run commands on the host, where the operation's files are in $folder/work. Gives what they print."""
        start = [f"folder={quote(str(self.folder))}"]
        if self.host:
            with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
                archive.add(self.work, "work")
            start = [
                'folder=$(mktemp -d "${TMPDIR:-/tmp}/heat-like.XXXXXXXX")',
                "trap 'cd /; rm -rf \"$folder\"' EXIT",
                'base64 -d <<END-OF-FILES | tar xmof - -C "$folder"',
                base64.encodebytes(packed.getvalue()).decode() + "END-OF-FILES",
            ]
        script = self.folder / "commands.sh"
        script.write_bytes("\n".join(["#!/bin/sh", "set -e", "exec 2>&1", *start, *lines, ""]).encode())
        if not self.host:
            return self.call(["/bin/sh", str(script)], {}, failure, timeout)
        data = "{{ {'status': ran.rc | default(1), 'said': ran.stdout | default(ran.msg)} }}"
        tasks = [
            {"name": "Run on the host", "ansible.builtin.script": script.name, "register": "ran", "failed_when": False},
            {"ansible.builtin.set_stats": {"data": data}},
        ]
        play = {"hosts": "all", "gather_facts": False, "vars": {"ansible_ssh_use_tty": False}, "tasks": tasks}
        (path := self.folder / "commands.json").write_text(json.dumps([play]))
        self.ansible([str(path)], timeout)
        ran = json.loads((self.folder / "callbacks" / "stats.json").read_text())
        if ran["status"]:
            raise Failure(f"{failure}:\n{ran['said']}")
        return str(ran["said"])

    def ansible(self, arguments: list[str], timeout: int | None) -> None:
        here = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable, "ansible_pipelining": True}
        inventory = self.write_data("inventory.yaml", {"all": {"hosts": {"opera": self.host or here}}})
        (callbacks := self.folder / "callbacks").mkdir(exist_ok=True)
        (callbacks / "heat_like_stats.py").write_text(CALLBACK)
        settings = {"ANSIBLE_CALLBACK_PLUGINS": str(callbacks), "ANSIBLE_STDOUT_CALLBACK": "default"}
        settings |= {"ANSIBLE_NOCOLOR": "true", "ANSIBLE_FORCE_COLOR": "false", "ANSIBLE_CACHE_PLUGIN": "memory"}
        settings |= {"ANSIBLE_CONFIG": sys.argv[1]} if sys.argv[1] else {}
        if key := os.environ.get("ANSIBLE_PRIVATE_KEY_FILE"):
            settings["ANSIBLE_PRIVATE_KEY_FILE"] = os.path.abspath(os.path.expanduser(key))
        # With -m, a file of the operation could stand in for a module of Python's.
        command = [sys.executable, "-c", "import sys; del sys.path[0]; from ansible.cli.playbook import main; main()"]
        self.call([*command, "-i", inventory, *arguments], settings, "Ansible failed", timeout)

    def call(self, command: list[str], settings: dict[str, str], failure: str, timeout: int | None) -> str:
        with tempfile.TemporaryFile(dir=self.folder) as log:
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            child = subprocess.Popen(
                command, cwd=self.work, env=os.environ | settings, start_new_session=True, **streams
            )
            try:
                child.wait(timeout)
            except subprocess.TimeoutExpired:
                failure = f"it took more than its {timeout} s"
            finally:
                if is_cut_off := child.poll() is None:
                    with contextlib.suppress(ProcessLookupError, PermissionError):
                        os.killpg(child.pid, signal.SIGTERM)
                        time.sleep(1)
                        os.killpg(child.pid, signal.SIGKILL)
            log.seek(0)
            said = log.read().decode(errors="replace")
        if child.wait() or is_cut_off:
            raise Failure("\n".join([f"{failure}:", *said.strip().splitlines()[-40:]]))
        return said

    def write_data(self, name: str, data: dict[str, Any]) -> str:
        """As YAML in which no text is a template, in any version of Ansible."""

        class Dumper(yaml.SafeDumper):
            def represent_text(self, text: str) -> yaml.ScalarNode:
                is_risky = "{" in text or text.startswith("#jinja2:")
                return self.represent_scalar("!unsafe" if is_risky else "tag:yaml.org,2002:str", text, '"')

        Dumper.add_representer(str, Dumper.represent_text)
        (self.folder / name).write_text(yaml.dump(data, Dumper=Dumper, sort_keys=False))
        return str(self.folder / name)


def variable(name: str) -> str:
    return re.sub(r"^(?![A-Za-z_])", "_", re.sub(r"\W", "_", name, flags=re.ASCII))


def as_unix_text(content: bytes) -> bytes:
    if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        content = content.decode("utf-16", errors="replace").encode()
    is_from_windows = b"\0" not in content and content.partition(b"\n")[0].endswith(b"\r")
    return (content.replace(b"\r\n", b"\n") if is_from_windows else content).removeprefix(codecs.BOM_UTF8)


def parsed(text: str, what: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise Failure(f"{what} is not valid JSON: {error}") from None


def signature(operation: dict[str, Any], salt: str) -> str:
    """Salted and slow, since the inputs may be hidden."""
    deciding = [operation.get(key) for key in ("kind", "file", "files", "placements", "inputs", "outputs", "follows")]
    return hashlib.pbkdf2_hmac("sha256", json.dumps(deciding, sort_keys=True).encode(), salt.encode(), 50_000).hex()


def main() -> None:
    operation = json.load(sys.stdin)
    os.environ.pop("HEAT_LIKE_HIDDEN_INPUTS", None)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    record = operation.get("record", {})
    if is_due := not record or record["signature"] != signature(operation, record["uid"]):
        with tempfile.TemporaryDirectory(prefix="heat-like-", ignore_cleanup_errors=True) as folder:
            run = Run(operation, Path(folder))
            outputs = run.script() if operation["kind"] == "script" else run.playbook()
        if missing := [name for name in operation.get("required", ()) if outputs[name] is None]:
            raise Failure(f"the operation did not return {', '.join(missing)}")
        record = {"uid": (uid := uuid.uuid4().hex), "signature": signature(operation, uid), "outputs": outputs}
    print(json.dumps({"changed": is_due, "record": record}))


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as error:
        sys.exit(str(error))
