"""What only real processes show: signals, terminals, and several at once."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import sys
import urllib.request

import pytest

from tests.support import COMMAND, hot, running, serving, wait_for

GATED = hot("""
    resources:
      job:
        type: Local::Command
        properties:
          command: echo run >>log; i=0; until test -e gate || test $((i += 1)) -gt 1200; do sleep 0.05; done; echo done
          delete_command: rm log
      file: {type: Local::File, properties: {path: out, content: {get_attr: [job, stdout]}}}
""")


@pytest.fixture(params=[signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def interrupted(request, write, tmp_path):
    """A create whose process has ended while its command runs."""
    with running("stack", "create", "s", "-t", write("t.yaml", GATED), stderr=subprocess.PIPE) as process:
        wait_for((tmp_path / "log").exists)
        process.send_signal(request.param)
        errors = process.communicate()[1]
    assert process.returncode != 0
    assert "Traceback" not in errors
    assert ("stack continue s" in errors) == (request.param != signal.SIGKILL)
    yield
    (tmp_path / "gate").touch()


@pytest.mark.usefixtures("interrupted")
class TestAfterAnInterruption:
    def test_continue_finishes_the_operation_and_runs_nothing_twice(self, cli, tmp_path):
        assert "stack continue s" in cli("stack", "show", "s").err
        (tmp_path / "gate").touch()
        assert cli("stack", "continue", "s").status == 0
        assert ((tmp_path / "log").read_text(), (tmp_path / "out").read_text()) == ("run\n", "done")

    def test_update_works(self, cli, write, tmp_path):
        assert (
            cli("stack", "update", "s", "-t", write("t.yaml", GATED.replace("i=0; ", "echo new; exit; "))).status == 0
        )
        assert (tmp_path / "out").read_text() == "new"

    def test_delete_works(self, cli, tmp_path):
        assert cli("stack", "delete", "s").status == 0
        assert not (tmp_path / "log").exists()


def test_another_command_can_cancel(cli, write, tmp_path):
    with running("stack", "create", "s", "-t", write("t.yaml", GATED), stderr=subprocess.DEVNULL) as process:
        wait_for((tmp_path / "log").exists)
        assert "ROLLBACK_COMPLETE" in cli("stack", "cancel", "s").out
        assert (process.wait(), (tmp_path / "log").exists()) == (1, False)


def test_commands_at_once_share_a_new_state_folder(cli, write):
    write("t.yaml", hot("resources: {r: {type: OS::Heat::TestResource}}"))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with contextlib.ExitStack() as all_end:
        processes = [
            all_end.enter_context(running("stack", "create", f"s{n}", "-t", "t.yaml", **quiet)) for n in range(4)
        ]
        assert [process.wait() for process in processes] == [0] * 4
    assert cli("stack", "list", "-f", "value", "-c", "stack_status").out == "CREATE_COMPLETE\n" * 4


def on_terminal(*arguments, typed=b""):
    master, slave = pty.openpty()
    os.write(master, typed)
    shown = b""
    with subprocess.Popen(
        [*COMMAND, *arguments], stdin=slave, stdout=slave, stderr=slave, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(slave)
        with contextlib.suppress(OSError):
            while chunk := os.read(master, 4096):
                shown += chunk
    os.close(master)
    return shown.decode()


def test_a_terminal_gets_a_live_line_and_is_asked_before_a_delete(cli, write):
    write("t.yaml", hot("resources: {slow: {type: OS::Heat::Delay, properties: {min_wait: 1}}}"))
    shown = on_terminal("stack", "create", "s", "-t", "t.yaml")
    assert "0 done, 1 running: slow\r\x1b[K" in shown
    assert "Nothing was deleted" in on_terminal("stack", "delete", "s", typed=b"n\n")
    on_terminal("stack", "delete", "s", typed=b"y\n")
    assert cli("stack", "list").out == ""


def test_a_restarted_server_finishes_what_it_had_accepted(cli, tmp_path):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    body = {
        "stack_name": "s",
        "template": hot("resources: {r: {type: OS::Heat::TestResource, properties: {wait_secs: 1}}}"),
    }
    with serving(tmp_path / "state") as (_, url):
        opener.open(f"{url}/stacks", json.dumps(body).encode()).close()
    with serving(tmp_path / "state") as (server, url):
        wait_for(lambda: json.load(opener.open(f"{url}/stacks/s"))["stack"]["stack_status"] == "CREATE_COMPLETE")
        taken = cli("serve", "--port", url.split(":")[2].split("/")[0])
        assert (taken.status, "cannot listen" in taken.err) == (1, True)
        server.terminate()
        assert server.wait() == 0


def test_an_interrupt_that_lands_in_a_finalizer_is_not_lost():
    script = """if True:
        import signal, time
        from heat_like.cli.main import interrupt_on_sigterm
        class Doomed:
            def __del__(self):
                signal.raise_signal(signal.SIGTERM)
        interrupt_on_sigterm()
        try:
            Doomed()
            time.sleep(30)
        except KeyboardInterrupt:
            print("interrupted")
    """
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("interrupted\n", "")
