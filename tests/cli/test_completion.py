import os
import pty
import re
import select
import shutil
import subprocess

import pytest

from tests.support import require, wait_for

LINES = {
    "val": "validate",
    "stack resource li": "list",
    "stack create --enable-r": "--enable-rollback",
    "validate -f sa": "sarif",
    "validate --format=sa": "--format=sarif",
    "validate --provider am": "amazon",
    "validate --ignore unu": "unused-parameter",
    "validate shop.yaml en": "env.yaml",
    "validate --environment=en": "--environment=env.yaml",
    "resolve --parameter a=b sh": "shop.yaml",
    "template upgrade shop.yaml --to wal": "wallaby",
    "tosca deploy sh": "shop.yaml",
    "--url http://host:8004/v1 stack cr": "create",
}
INTERACTIVE = {
    "bash": (["bash", "--norc", "-i"], ""),
    "zsh": (["zsh", "-f", "-i"], "bindkey -e; autoload -U compinit; compinit -u -D; "),
}


@pytest.fixture
def script(cli, write, shell):
    require(shutil.which(shell), f"needs {shell}")
    write("shop.yaml", "")
    write("env.yaml", "")
    return write("completion", cli("completion", shell).out)


@pytest.mark.slow
@pytest.mark.parametrize("shell", ["fish"])
def test_fish_offers(script):
    commands = [f"source {script}", *(f"complete -C 'heat-like {line}' | head -1" for line in LINES)]
    offered = subprocess.check_output(["fish", "--no-config", "-c", "; ".join(commands)], text=True)
    assert [line.split("\t")[0] for line in offered.splitlines()] == list(LINES.values())


@pytest.mark.slow
@pytest.mark.parametrize("shell", ["fish"])
@pytest.mark.parametrize("folder", ["~", "$HOME"])
def test_fish_finds_a_file_in_the_home_folder(script, folder):
    command = ["fish", "--no-config", "-c", f"source {script}; complete -C 'heat-like validate -e {folder}/sh'"]
    offered = subprocess.check_output(command, text=True, env=os.environ | {"HOME": os.getcwd()})
    assert offered.split()[0] == f"{folder}/shop.yaml"


@pytest.mark.parametrize("shell", ["bash", pytest.param("zsh", marks=pytest.mark.slow)])
def test_tab_completes(script, shell):
    (command, setup), (ours, theirs), shown = INTERACTIVE[shell], pty.openpty(), bytearray()

    def answer_to(keys):
        def printed():
            while select.select([ours], [], [], 0)[0]:
                shown.extend(os.read(ours, 4096))
            # Keys that come before the prompt would reach the terminal, and not the shell's line editor.
            return re.search(rb"<<(\S+)>>\s.*ready>", shown, re.DOTALL)

        shown.clear()
        os.write(ours, keys.encode())
        return wait_for(printed)[1].decode()

    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, **streams, env=os.environ | {"TERM": "dumb"}, start_new_session=True) as process:
        try:
            last = """last() { printf '<%s>\\n' "<${@: -1}>"; }"""
            answer_to(f"PS1='rea''dy> '; {setup}source ./{script}; {last}; last set\n")
            # Control-A goes to the start of the line.
            completed = [answer_to(f"heat-like {line}\t\x01last \n") for line in LINES]
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert completed == list(LINES.values())
