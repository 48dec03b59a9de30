"""A script with all that it needs, as a folder that `sh run` carries out on any host and then removes."""

import codecs
import json
import posixpath
from shlex import quote
from typing import Any

from heat_like.resources.tosca.files import File, Placement, checked_name, placements, unpacked_files
from heat_like.resources.tosca.variables import INPUTS_FILE, environment, variable_name

# On standard output. The second is followed by the script's status, a line break and the report of its outputs.
BEGUN, ENDED = "heat-like-begun\n", "heat-like-ended "

_SHELLS = {"sh", "bash", "dash", "ash", "ksh", "zsh"}

_RUN = """\
heat_like_folder=$PWD
clean_up() {{
    {removals}
    cd / && rm -rf "$heat_like_folder"
}}
place() {{
    placed=$2
    if [ -d "$placed" ]; then placed=$placed/${{1##*/}}; fi
    mkdir -p -- "$(dirname -- "$placed")" && cp -- "$1" "$placed"
}}
trap clean_up EXIT
trap 'exit 143' HUP PIPE TERM
: >captured; : >outputs; : >log
{before}
printf {begun}
cd work || exit
{placements}
(
    export HEAT_LIKE_INPUTS="$heat_like_folder/inputs.json" HEAT_LIKE_OUTPUTS="$heat_like_folder/outputs"
    set -- {command}
    . ../variables
    exec "$@"
) </dev/null {redirection}
status=$?
cd "$heat_like_folder" || exit
{after}
printf '%s%s\\n' {ended} "$status"
cat captured; printf '\\000'; cat outputs
exit 0
"""

# sshd leaves a command running when its client goes, but closes its standard input.
_WATCH_CONNECTION = """\
exec 3<&0
(
    trap '' HUP PIPE TERM
    while read -r line; do :; done
    kill -s TERM 0; sleep 1; rm -rf "$heat_like_folder"; kill -s KILL 0
) <&3 >/dev/null 2>&1 &
watcher=$!
exec 3<&-"""
# The log is a file, because ssh would wait for a server that the script started and that kept its pipe.
_SEND_LOG = '{ kill -s KILL "$watcher"; wait "$watcher"; } 2>/dev/null; tail -c 1048576 log >&2'

# A script may set an EXIT trap of its own in place of ours, so `exit` captures too, and leaves $? as it was.
_PRELUDE = """\
unset HEAT_LIKE_PRELUDE
heat_like_captured=${{HEAT_LIKE_OUTPUTS%/*}}/captured
heat_like_capture() {{
    if [ "${{BASHPID:-$$}}" = $$ ]; then {{ {prints} }} >|"$heat_like_captured" || :; fi
    return "$1"
}}
trap '{{ heat_like_capture 0; }} 2>/dev/null' EXIT
if [ -n "${{BASH_VERSION-}}" ] && ! shopt -qo posix; then
    eval 'exit() {{ {{ heat_like_capture $? && :; }} 2>/dev/null; builtin exit "$@"; }}'
else
    heat_like_exit() {{ {{ heat_like_capture $? && :; }} 2>/dev/null; \\exit "$@"; }}
    alias exit=heat_like_exit
fi
"""


def bundle(operation: dict[str, Any], is_remote: bool) -> dict[str, File]:
    files, primary = unpacked_files(operation), checked_name(operation["primary"])
    placed = placements(operation, files)
    artifacts = {placement.file for placement in placed}
    for name, file in files.items():
        if name == primary or (name.endswith((".sh", ".bash")) and name not in artifacts):
            files[name] = file._replace(content=_as_unix_text(file.content))
    script = files[primary].content
    variables = environment(operation["inputs"], reads_file=INPUTS_FILE.encode() in script)
    interpreter = _interpreter(script)
    if operation["outputs"] and _is_shell(script, interpreter):
        variables["HEAT_LIKE_PRELUDE"] = _prelude(operation["outputs"])
        script = _with_capture(script)
    files[primary] = File(script, is_executable=True)

    if interpreter or _is_program(script):
        command = " ".join(map(quote, interpreter))
    else:
        command = '"$(command -v bash || echo /bin/sh)"'
    run = _RUN.format(
        begun=quote(BEGUN),
        ended=quote(ENDED),
        command=f'{command} "$PWD"/{quote(primary)}',
        placements="\n".join(_placing(number, placement) for number, placement in enumerate(placed)),
        removals="; ".join(
            f'[ -z "${{placed_{number}-}}" ] || rm -f -- "$placed_{number}"'
            for number, placement in enumerate(placed)
            if placement.remove
        ),
        before=_WATCH_CONNECTION if is_remote else "",
        redirection=">>../log 2>&1" if is_remote else ">&2",
        after=_SEND_LOG if is_remote else "",
    )
    texts = {
        "run": run,
        "variables": "".join(f"export {name}={quote(text)}\n" for name, text in variables.items()),
        "inputs.json": json.dumps(operation["inputs"]),
    }
    own = {name: File(text.encode(errors="replace")) for name, text in texts.items()}
    return own | {f"work/{name}": file for name, file in files.items()}


def _placing(number: int, placement: Placement) -> str:
    if placement.path.startswith("~/"):
        path = '"$HOME"' + quote(placement.path[1:])
    else:
        path = quote(placement.path) if placement.path.startswith("/") else f'"$PWD"/{quote(placement.path)}'
    return f"place {quote(placement.file)} {path} || exit; placed_{number}=$placed"


def _as_unix_text(content: bytes) -> bytes:
    """A script as it would be had it not been saved on Windows."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", errors="replace").encode()
    content = content.removeprefix(codecs.BOM_UTF8)
    if b"\0" not in content and content.partition(b"\n")[0].endswith(b"\r"):
        return content.replace(b"\r\n", b"\n")
    return content


def _interpreter(script: bytes) -> list[str]:
    """The program of the #! line and its one argument. Naming it ourselves works on a noexec file system too."""
    if not script.startswith(b"#!"):
        return []
    return script[2:].partition(b"\n")[0].decode(errors="replace").strip().split(maxsplit=1)


def _is_program(script: bytes) -> bool:
    return b"\0" in script[:80]


def _is_shell(script: bytes, interpreter: list[str]) -> bool:
    names = [posixpath.basename(word) for word in " ".join(interpreter).split() if not word.startswith("-")]
    program = next((name for name in names if name not in ("env", "busybox") and "=" not in name), "sh")
    return program in _SHELLS and b"\0" not in script


def _prelude(outputs: list[str]) -> str:
    prints = (
        f"""[ -z "${{{name}+set}}" ] || printf '%s\\000' "{name}=${name}";""" for name in map(variable_name, outputs)
    )
    return _PRELUDE.format(prints=" ".join(prints))


def _with_capture(script: bytes) -> bytes:
    """Lines keep their numbers. Sourcing the script would be simpler, but many scripts act differently then."""
    start = script.find(b"\n") + 1 if script.startswith(b"#!") else 0
    return script[:start] + b'eval "${HEAT_LIKE_PRELUDE-}"; ' + script[start:] + b"\n\nexit\n"
