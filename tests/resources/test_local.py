import os
import stat

import pytest

from heat_like.errors import HeatLikeError
from tests.support import hot, wait_for


def local(kind, **properties):
    return {
        "heat_template_version": "wallaby",
        "parameters": {"secret": {"type": "string", "hidden": True, "default": "hunter2"}},
        "resources": {"r": {"type": f"Local::{kind}", "properties": properties}},
        "outputs": {"o": {"value": {"get_attr": ["r", "content" if kind == "File" else "stdout"]}}},
    }


def test_a_file_is_written_changed_moved_and_removed(engine, tmp_path):
    here = {"directory": str(tmp_path)}
    engine.create(local("File", path="a/b/one", content="é"), **here)
    assert (tmp_path / "a/b/one").read_text("utf-8") == engine.outputs()["o"] == "é"
    engine.update(local("File", path="a/b/one", content="two", mode="0755"), **here)
    assert (engine.outputs()["o"], stat.S_IMODE((tmp_path / "a/b/one").stat().st_mode)) == ("two", 0o755)
    engine.update(local("File", path="two", content={"get_param": "secret"}), **here)
    assert (sorted(os.listdir(tmp_path)), stat.S_IMODE((tmp_path / "two").stat().st_mode)) == (["state", "two"], 0o600)
    assert (engine.delete(), os.listdir(tmp_path)) == ("DELETE_COMPLETE", ["state"])


def test_a_folder_goes_with_its_last_file_unless_it_was_there_before(engine, tmp_path):
    (tmp_path / "mine").mkdir()
    first, second = (f"{name}: {{type: Local::File, properties: {{path: mine/made/{name}}}}}" for name in "ab")
    engine.create(hot(f"resources: {{{first}}}"), directory=str(tmp_path))
    engine.update(hot(f"resources: {{{second}}}"), directory=str(tmp_path))
    engine.delete()
    assert os.listdir(tmp_path / "mine") == os.listdir(tmp_path / "state/spool") == []


def test_a_file_that_is_there_is_neither_overwritten_nor_deleted(engine, tmp_path):
    (mine := tmp_path / "mine").write_text("precious")
    assert engine.create(local("File", path=str(mine))) == "CREATE_FAILED"
    assert "already exists" in engine.reason()
    assert (engine.delete(), mine.read_text()) == ("DELETE_COMPLETE", "precious")


def test_a_file_may_have_the_longest_name(engine, tmp_path):
    assert engine.create(local("File", path="é" * 127, content="x"), directory=str(tmp_path)) == "CREATE_COMPLETE"
    assert (engine.delete(), os.listdir(tmp_path)) == ("DELETE_COMPLETE", ["state"])


@pytest.mark.parametrize("path", ["made/" + "x" * 300, "made/" + "x" * 300 + "/a"], ids=["file", "folder"])
def test_a_name_that_is_too_long_leaves_nothing(engine, tmp_path, path):
    assert engine.create(local("File", path=path), directory=str(tmp_path)) == "CREATE_FAILED"
    assert f"cannot write {tmp_path / path}: File name too long" in engine.reason()
    assert engine.delete() == "DELETE_COMPLETE"
    assert (os.listdir(tmp_path), os.listdir(tmp_path / "state/spool")) == (["state"], [])


@pytest.mark.parametrize(
    ("kind", "properties", "cause"),
    [
        ("File", {"path": "a\0"}, "path cannot hold a NUL character"),
        ("Command", {"command": ["echo", 1, "\0"]}, "command cannot hold a NUL character"),
        ("Command", {"command": "true", "delete_command": "a\0"}, "delete_command cannot hold a NUL character"),
        ("Command", {"command": "true", "directory": "~a\0"}, "directory cannot hold a NUL character"),
        ("Command", {"command": "true", "environment": {"a": "\0"}}, "environment cannot hold a NUL character"),
        ("Command", {"command": "true", "environment": {"a=b": 1}}, '"a=b" cannot be the name of a variable'),
    ],
)
def test_what_the_system_cannot_take_is_refused_before_anything_runs(errors, kind, properties, cause):
    (message,) = errors(local(kind, **properties))
    assert cause in message


def test_a_command_runs_on_create_on_change_and_on_delete(engine, tmp_path):
    def version(word, undo="echo undone >>log"):
        return local("Command", command='echo "$W" | tee -a log', environment={"W": word}, delete_command=undo)

    engine.create(version("one", "false"), directory=str(tmp_path))
    engine.update(version("$(touch evil)", "false"), directory=str(tmp_path))
    engine.update(version("$(touch evil)"), directory="/")
    assert engine.outputs()["o"] == "$(touch evil)"
    engine.delete()
    assert (tmp_path / "log").read_text() == "one\n$(touch evil)\nundone\n"
    assert os.listdir(tmp_path / "state/spool") == []


def test_no_shell_reads_a_list(engine):
    engine.create(local("Command", command=["sh", "-c", 'cat; echo "$0"', "$HOME; *"], stdin="in "))
    assert engine.outputs()["o"] == "in $HOME; *"


def test_a_failure_shows_the_output_without_secrets_and_an_update_runs_it_again(engine, tmp_path):
    text = local(
        "Command", command='test -e ok || { echo "bad $P" >&2; exit 3; }', environment={"P": {"get_param": "secret"}}
    )
    assert engine.create(text, directory=str(tmp_path)) == "CREATE_FAILED"
    assert "the command exited with status 3: bad ******" in engine.reason()
    (tmp_path / "ok").touch()
    assert engine.update(text, directory=str(tmp_path)) == "UPDATE_COMPLETE"


def test_cancel_ends_the_command(engine, tmp_path):
    engine.start(local("Command", command="echo $$ >pid.new; mv pid.new pid; exec sleep 600"), directory=str(tmp_path))
    wait_for((tmp_path / "pid").exists)
    engine.client.cancel_stack("stack")
    assert engine.wait() == "ROLLBACK_COMPLETE"
    assert wait_for(lambda: not is_running((tmp_path / "pid").read_text().strip()))


def is_running(pid):
    with os.popen(f"ps -o stat= -p {int(pid)}") as listing:
        return listing.read().strip()[:1] not in ("", "Z")


def test_a_server_refuses_local_types_even_when_the_name_comes_late(start_engine, tmp_path):
    server = start_engine(allow_local_types=False)
    with pytest.raises(HeatLikeError, match="allow_local_types"):
        server.start(local("File", path="a"))
    text = hot("""
        resources:
          name: {type: OS::Heat::Value, properties: {value: [Local::Command]}}
          chain:
            type: OS::Heat::ResourceChain
            properties: {resources: {get_attr: [name, value]}, resource_properties: {command: touch ran}}
    """)
    assert (server.create(text), "allow_local_types" in server.reason()) == ("CREATE_FAILED", True)
    assert not (tmp_path / "ran").exists()


def test_a_check_finds_a_changed_file_and_an_update_repairs_it(engine, tmp_path):
    text = local("File", path="a", content="ours")
    engine.create(text, directory=str(tmp_path))
    assert engine.act("CHECK") == "CHECK_COMPLETE"
    (tmp_path / "a").write_text("theirs")
    assert engine.act("CHECK") == "CHECK_FAILED"
    assert (engine.update(text), (tmp_path / "a").read_text()) == ("UPDATE_COMPLETE", "ours")
