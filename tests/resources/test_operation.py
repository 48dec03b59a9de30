"""One TOSCA operation, driven as a worker drives it."""

import importlib.util
import json
import os
import pickle
import signal
import stat
import subprocess
import sys
import textwrap
import time
import uuid
from dataclasses import replace
from pathlib import Path

import pytest

from heat_like.resources.contract import NotYet, Step, StepFailed
from heat_like.resources.tosca import warm
from heat_like.resources.tosca.operation import Operation
from heat_like.resources.tosca.syntax import check_playbooks
from heat_like.template.tosca.files.packing import pack_file
from tests.sshd import running_sshd
from tests.support import REPOSITORY, require, wait_for

OPERATION = Operation()
PLAY = "- hosts: all\n  gather_facts: false\n  tasks:\n"
SHELLS = [pytest.param("#!/bin/sh\n", id="sh"), pytest.param("#!/usr/bin/env bash\n", id="bash")]


def play(tasks):
    require(importlib.util.find_spec("ansible"), "needs ansible-core")
    return PLAY + textwrap.indent(textwrap.dedent(tasks).strip(), "    ") + "\n"


def step(text, files=None, secrecy=False, **properties):
    kind, primary = ("playbook", "main.yaml") if text[:8] == "- hosts:" else ("script", "main.sh")
    defaults = {"inputs": {}, "address": None, "timeout": None, "outputs": [], "placements": [], "keeps_log": False}
    files = {primary: pack_file(text if isinstance(text, bytes) else text.encode())} | (files or {})
    properties = {"kind": kind, "primary": primary, "files": files} | defaults | properties
    return Step("node", "stack-node", properties, secrecy, token=uuid.uuid4().hex, spool=os.path.abspath("spool"))


def start(step, action="create"):
    os.environ.pop("PYTEST_CURRENT_TEST", None)  # with it, each test would get a warm process of its own
    return replace(step, data=getattr(OPERATION, action)(step).data)


def finish(step, action="create"):
    while isinstance(progress := getattr(OPERATION, f"poll_{action}")(step), NotYet):
        if progress.data is not None:
            step = replace(step, data=json.loads(json.dumps(progress.data, allow_nan=False)))
        time.sleep(progress.after)
    return progress.data


def run(*arguments, **properties):
    return finish(start(step(*arguments, **properties)))


def outputs(*arguments, **properties):
    return run(*arguments, **properties)["outputs"]


def failure(*arguments, **properties):
    with pytest.raises(StepFailed) as error:
        run(*arguments, **properties)
    return str(error.value)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def written_pid(path):
    return int(wait_for(lambda: os.path.exists(path) and Path(path).read_text().strip()))


def either(kind, command):
    """A shell command as a script, or as the one task of a playbook."""
    return command if kind == "script" else play(f"- shell: {json.dumps(command)}")


@pytest.fixture(autouse=True)
def same_settings(own_folders, tmp_path, tmp_path_factory, monkeypatch):
    """So that tests share the warm process. Every test also shows that nothing stays in the spool."""
    for name in ("HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path_factory.getbasetemp()))
    monkeypatch.delenv("HEAT_LIKE_STATE_DIR")
    yield
    assert list(tmp_path.glob("spool/*")) == []


@pytest.fixture(scope="module")
def server():
    with running_sshd() as server:
        yield server


@pytest.fixture
def sshd(server, monkeypatch):
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    known_hosts = server.known_hosts.read_text()
    yield server
    server.known_hosts.write_text(known_hosts)
    wait_for(lambda: not list(server.tmp.iterdir()))


class TestScripts:
    def test_inputs_are_variables_and_never_evaluated(self, tmp_path):
        hostile = f"$(touch {tmp_path}/ran) `touch {tmp_path}/ran` '\"\\ é\n\n"
        inputs = {"TEXT": hostile, "n": 3, "on": True, "map": {"a": [None]}, "db-port": "1", "2nd": "x", "ENV": "prod"}
        assert outputs("true", inputs=inputs, outputs=list(inputs)) == inputs | {
            "n": "3",
            "on": "true",
            "map": '{"a": [null]}',
        }
        assert not (tmp_path / "ran").exists()

    @pytest.mark.parametrize(
        ("inputs", "cause"),
        [
            pytest.param({"BASH_ENV": "$(id)"}, "the shell gives BASH_ENV a meaning of its own", id="BASH_ENV"),
            pytest.param({"OPTIND": "a[$(id)]"}, "the shell gives OPTIND a meaning of its own", id="arithmetic"),
            pytest.param({"ENV": "$(id)"}, "the shell gives ENV a meaning of its own", id="ENV with a command"),
            pytest.param({"a": "x\0y"}, "it holds a NUL character", id="NUL"),
            pytest.param({"a": "x" * 2**17}, "it is too large", id="huge"),
            pytest.param({"a-b": "1", "a_b": "2"}, "another input is already the variable a_b", id="same variable"),
        ],
    )
    def test_an_input_that_cannot_be_a_variable_is_only_in_the_file(self, inputs, cause):
        assert failure("true", inputs=inputs) == (
            f'the input "{next(iter(inputs))}" cannot be an environment variable: {cause}; '
            "the script can read it from the JSON file $HEAT_LIKE_INPUTS"
        )
        assert outputs('cat "$HEAT_LIKE_INPUTS" >"$HEAT_LIKE_OUTPUTS"', inputs=inputs) == inputs

    @pytest.mark.parametrize("shebang", SHELLS)
    @pytest.mark.parametrize(
        "script",
        [
            pytest.param("x=1", id="not exported"),
            pytest.param("export x=1; exit 0\nx=2", id="exit"),
            pytest.param("trap 'echo bye' EXIT\nx=1", id="own trap"),
            pytest.param("trap 'echo bye' EXIT\nf() { x=1; false || exit 0; }\nf; x=2", id="own trap and exit"),
            pytest.param("set -euxC\ncd /; x=1", id="strict options"),
            pytest.param("x=1\n(x=2; exit 0)", id="subshell"),
            pytest.param('[ "${BASH_SOURCE:-$0}" = "$0" ] && x=1', id="not sourced"),
            pytest.param("x=1 # no final line break", id="final comment"),
        ],
    )
    def test_outputs_are_variables_as_they_stand_at_the_end(self, shebang, script):
        assert outputs(shebang + script, outputs=["x", "unset"]) == {"x": "1"}

    @pytest.mark.parametrize("shebang", SHELLS)
    @pytest.mark.parametrize(
        "script", ["(exit 3)", "exit 3", "(exit 3) || exit\ntrue", "set -e\n(exit 3)\ntrue", "trap true EXIT\nexit 3"]
    )
    def test_capturing_outputs_keeps_the_status(self, shebang, script):
        assert failure(shebang + script, outputs=["x"]) == "the script exited with status 3"

    def test_exit_in_a_trap_keeps_the_status(self):
        assert failure("trap 'true; exit' EXIT\nexit 3", outputs=["x"]) == "the script exited with status 3"

    @pytest.mark.parametrize(
        ("written", "expected"),
        [
            pytest.param('{"a": [1, true]}', {"a": [1, True]}, id="JSON keeps types"),
            pytest.param("a=1\n\nb=x=y\n", {"a": "1", "b": "x=y"}, id="lines"),
        ],
    )
    def test_another_interpreter_writes_outputs_to_a_file(self, written, expected):
        script = f"#!{sys.executable}\nimport os\nopen(os.environ['HEAT_LIKE_OUTPUTS'], 'w').write(os.environ['w'])"
        assert outputs(script, inputs={"w": written}, outputs=["a"]) == expected

    @pytest.mark.parametrize(
        ("written", "cause"), [("{a", "is not valid JSON"), ('{"a": NaN}', "is not valid JSON"), ("a", "is neither")]
    )
    def test_an_unreadable_outputs_file(self, written, cause):
        assert cause in failure('echo "$w" >"$HEAT_LIKE_OUTPUTS"', inputs={"w": written})

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
    def test_saved_on_windows(self, encoding):
        script = "#!/bin/sh\r\n. lib/x.sh\r\ny=2\r\n".encode(encoding)
        assert outputs(script, {"lib/x.sh": "x=1\r\n"}, outputs=["x", "y"]) == {"x": "1", "y": "2"}

    def test_files_keep_their_bytes_and_modes(self):
        files = {"bin/tool": pack_file(b"#!/bin/sh\nod -An -tx1 data", True), "data": pack_file(b"\0\xff")}
        assert outputs("x=$(bin/tool)", files, outputs=["x"]) == {"x": " 00 ff"}

    def test_a_failure_shows_the_last_lines(self):
        assert failure("seq 30\nnothing-here", outputs=["x"]).splitlines() == [
            "the script exited with status 127: 12",
            *map(str, range(13, 31)),
            "main.sh: line 2: nothing-here: command not found",
        ]

    def test_the_log_is_scrubbed_before_it_is_cut(self):
        script = 'printf %s "$key"; head -c 65533 /dev/zero | tr "\\0" x'
        options = {"inputs": {"key": "open-sesame"}, "secrecy": {"inputs": {"key": True}}}
        assert run(script, keeps_log=True, **options)["log"] == "***" + "x" * 65533
        assert run(script, **options)["log"] == ""


class TestPlaybooks:
    def test_inputs_are_data_with_their_types(self):
        value = {
            "texts": ["{{ 6 * 7 }}", "{% if 1 %}a{% endif %}", "{# a #}", "1", "true", "[1]", "", "é😀\n"],
            "{{ 'key' }}": [1, 1e20, 0.5, None, False, {"__ansible_vault": "a"}, {"__ansible_unsafe": "b"}],
        }
        playbook = play("""
            - set_fact: {copy: "{{ value }}", joined: "<{{ text }}>"}
            - set_stats: {data: {copy: "{{ copy }}", joined: "{{ joined }}", text: "{{ text }}", day: 2020-01-02}}
        """)
        text = "{{ lookup('pipe', 'echo ran') }}"
        assert outputs(playbook, inputs={"value": value, "text": text, "not a name": 1}) == {
            "copy": value,
            "joined": f"<{text}>",
            "text": text,
            "day": "2020-01-02",
        }

    def test_surroundings_are_those_of_xopera(self):
        playbook = play("""
            - command: cat data/note.txt
              register: note
            - include_role: {name: greet}
            - set_stats:
                data:
                  seen: ["{{ inventory_hostname }}", "{{ ansible_host }}", "{{ note.stdout }}", "{{ a }}", "{{ b }}"]
              vars: {a: from the task}
        """)
        files = {
            "data/note.txt": "note",
            "roles/greet/tasks/main.yml": "- set_stats: {data: {role: true}, per_host: true}",
            "group_vars/all.yml": "b: group",
        }
        assert outputs(playbook, files, inputs={"a": "input"}, address="localhost") == {
            "seen": ["opera", "localhost", "note", "input", "group"],
            "role": True,
        }

    @pytest.mark.parametrize(
        ("tasks", "expected"),
        [
            pytest.param(
                "- name: build\n  shell: echo out; echo err >&2; exit 3",
                'the task "build" (main.yaml:4) failed: exit status 3\nstdout: out\nstderr: err',
                id="command",
            ),
            pytest.param(
                "- fail: {msg: private}\n  no_log: true",
                'the task "fail" (main.yaml:4) failed: its output is hidden by no_log',
                id="no_log",
            ),
            pytest.param(
                "- {fail: msg=private, loop: [private], no_log: true}",
                'the task "fail" (main.yaml:4) failed: its output is hidden by no_log',
                id="no_log in a loop",
            ),
            pytest.param(
                "- fail: {msg: '{{ item }}'}\n  loop: [a, b]\n  when: item == 'b'",
                'the task "fail" (main.yaml:4) failed: b',
                id="loop",
            ),
            pytest.param(
                "- {fail: , loop: [a], ignore_errors: true}\n- {block: [fail: ], rescue: [debug: ]}\n- fail: msg=c",
                'the task "fail" (main.yaml:6) failed: c',
                id="not one that was ignored or rescued",
            ),
        ],
    )
    def test_a_failure_names_the_task(self, tasks, expected):
        assert failure(play(tasks)) == expected

    @pytest.mark.parametrize(
        ("tasks", "mention"),
        [
            pytest.param("- debug: {msg: '{{ nothing }}'}", "'nothing' is undefined", id="undefined"),
            pytest.param("- no_such_module: {}", "no_such_module", id="module"),
            pytest.param("- a: [", "main.yaml", id="YAML"),
            pytest.param("- include_tasks: gone.yaml", "gone.yaml", id="include"),
            pytest.param("- include_role: {name: gone}", "'gone' was not found", id="role"),
            pytest.param("- {block: [fail: ], rescue: [include_role: {name: gone}]}", "'gone'", id="in a rescue"),
        ],
    )
    def test_other_faults_are_named_without_our_paths(self, tasks, mention):
        message = failure(play(tasks))
        assert mention in message
        assert "spool" not in message
        assert "Traceback" not in message

    def test_hidden_inputs_stay_out_of_the_log(self):
        # Ansible warns of the name "port", and quotes the file that has it.
        inputs = {"key": 'sesame"é' + "x" * 300, "port": 1}
        playbook = play("- debug: {msg: 'is {{ key }}'}")
        log = run(playbook, inputs=inputs, secrecy={"inputs": {"key": True}}, keeps_log=True)["log"]
        assert '"msg": "is ******"' in log
        assert "sesame" not in log

    def test_own_plugins_replace_ansibles_for_one_run(self):
        playbook = play("""
            - {ping: , register: ping}
            - set_stats: {data: {seen: ["{{ ping.ping }}", "{{ lookup('env', 'NOT_SET') }}", "{{ 'a' | quote }}"]}}
        """)
        files = {
            "library/ping.py": """#!/bin/sh\n# WANT_JSON\necho '{"ping": "own"}'""",
            "lookup_plugins/env.py": "from ansible.plugins.lookup import LookupBase\n"
            "class LookupModule(LookupBase):\n    def run(self, *a, **k): return ['own']",
            "filter_plugins/own.py": "class FilterModule:\n    def filters(self): return {'quote': lambda _: 'own'}",
        }
        usual, own = {"seen": ["pong", "", "a"]}, {"seen": ["own", "own", "own"]}
        assert [outputs(playbook), outputs(playbook, files), outputs(playbook)] == [usual, own, usual]

    def test_own_module_utils_replace_ansibles_for_one_run(self):
        playbook = play("- {ping: , register: ping}\n- set_stats: {data: {ping: '{{ ping.ping }}'}}")
        files = {"module_utils/basic.py": """print('{"ping": "own"}'); raise SystemExit"""}
        results = [outputs(playbook), outputs(playbook, files), outputs(playbook)]
        assert [result["ping"] for result in results] == ["pong", "own", "pong"]

    def test_collections_beside_the_playbook_or_installed_meanwhile(self, write, monkeypatch):
        monkeypatch.setenv("ANSIBLE_COLLECTIONS_PATH", os.path.abspath("installed"))
        playbook, role = play("- include_role: {name: a.b.c}"), "ansible_collections/a/b/roles/c/tasks/main.yml"
        assert outputs(playbook, {f"collections/{role}": "- set_stats: {data: {x: 1}}"}) == {"x": 1}
        write(f"installed/{role}", "- set_stats: {data: {x: 2}}")
        assert outputs(playbook) == {"x": 2}

    def test_changed_settings_are_read(self, write, monkeypatch):
        playbook = play("- set_stats: {data: {forks: '{{ ansible_forks | string }}'}}")
        monkeypatch.setenv("ANSIBLE_CONFIG", write("own.cfg", "[defaults]\nforks = 7"))
        assert outputs(playbook) == {"forks": "7"}
        write("own.cfg", "[defaults]\nforks = many")
        message = failure(playbook)
        assert message.startswith("cannot load Ansible: ")
        assert "\n" not in message

    def test_a_warm_process_that_dies_is_replaced(self):
        playbook = play("- set_stats: {data: {x: 1}}")
        first = start(
            step(play(f"- shell: touch {os.getcwd()}/begun; until [ -e {os.getcwd()}/go ]; do sleep .05; done"))
        )
        wait_for(Path("begun").exists)
        supervisor = written_pid(f"spool/{first.token}/pid")
        pid = int(Path(f"/proc/{supervisor}/stat").read_text().rpartition(")")[2].split()[1])
        os.kill(pid, signal.SIGSTOP)
        waiting = start(step(playbook))
        os.kill(pid, signal.SIGKILL)
        Path("go").touch()
        assert [finish(first)["outputs"], finish(waiting)["outputs"]] == [{}, {"x": 1}]

    def test_without_ansible(self, monkeypatch):
        monkeypatch.setattr(warm.importlib.util, "find_spec", lambda name: None)
        monkeypatch.setenv("PATH", os.getcwd())
        assert failure(PLAY) == 'playbooks need ansible-core, which is not installed: pip install "heat-like[ansible]"'

    def test_with_ansible_only_on_path(self, write, monkeypatch):
        playbook = play("- set_stats: {data: {x: 1}}")
        os.chmod(write("bin/ansible-playbook", f'#!/bin/sh\nexec {sys.executable} -m ansible playbook "$@"'), 0o755)
        monkeypatch.setattr(warm.importlib.util, "find_spec", lambda name: None)
        monkeypatch.setenv("PATH", f"{os.getcwd()}/bin:{os.environ['PATH']}")
        assert outputs(playbook) == {"x": 1}

    def test_checking_syntax_runs_nothing(self):
        good = step(play(f"- shell: touch {os.getcwd()}/ran")).properties
        bad = step(play("- debug:").replace("tasks", "tusks")).properties
        faults = check_playbooks([good, bad, good, good | {"primary": "gone.yaml"}])
        assert [fault and fault.splitlines()[0] for fault in faults] == [
            None,
            "'tusks' is not a valid attribute for a Play",
            None,
            'the operation has no file "gone.yaml"',
        ]
        assert not os.path.exists("ran")


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        pytest.param({"files": {"a/../../x": ""}}, 'the file name "a/../../x" is not inside', id="parent folder"),
        pytest.param({"files": {"/x": ""}}, 'the file name "/x" is not inside', id="absolute"),
        pytest.param({"files": {"a": "", "a/b": ""}}, '"a" is both a file and a folder', id="file and folder"),
        pytest.param({"files": {"a": pack_file(b"\0")[:-3]}}, 'the content of the file "a" is damaged', id="base64"),
        pytest.param({"address": "-oProxyCommand=true"}, 'the address "-oProxyCommand=true" is not', id="option"),
        pytest.param({"address": "{{ 1 }}"}, 'the address "{{ 1 }}" is not', id="template"),
        pytest.param({"address": "127.0.0.2:70000"}, 'the ssh port "70000" is not', id="port"),
    ],
)
@pytest.mark.parametrize("text", ["true", PLAY], ids=["script", "playbook"])
def test_refused_before_anything_runs(text, properties, expected):
    assert failure(text, **properties).startswith(expected)


@pytest.mark.parametrize("action", ["update", "delete"])
def test_every_action_runs_it_whatever_was_stored(action):
    again = replace(step("x=new", outputs=["x"]), data={"outputs": {"x": "old"}, "log": ""})
    assert finish(start(again, action), action) == {"outputs": {"x": "new"}, "log": ""}


@pytest.mark.parametrize("kind", ["script", "playbook"])
class TestLifetime:
    def test_it_outlives_our_process_and_runs_once(self, kind, tmp_path):
        command = f"echo once >>{tmp_path}/ran; until [ -e {tmp_path}/go ]; do sleep .05; done"
        pending = step(either(kind, command), inputs={"key": "sesame"})
        program = """if True:
            import os, pickle, sys
            from heat_like.resources.tosca.operation import Operation
            Operation().create(pickle.load(sys.stdin.buffer))
            assert "ansible" not in sys.modules
            os.kill(os.getpid(), 9)
        """
        ended = subprocess.run([sys.executable, "-c", program], input=pickle.dumps(pending), cwd=REPOSITORY)
        assert ended.returncode == -signal.SIGKILL
        assert OPERATION.find(pending) == ["stack-node"]
        folder = tmp_path / "spool" / pending.token
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        pending = start(pending)
        Path("go").touch()
        wait_for(lambda: (folder / "status").read_text().strip())
        assert not [path for path in folder.rglob("*") if path.is_file() and b"sesame" in path.read_bytes()]
        assert finish(pending) == {"outputs": {}, "log": ""}
        assert Path("ran").read_text() == "once\n"
        assert OPERATION.find(pending) == []

    def test_killed_with_its_result_lost(self, kind, tmp_path):
        running = start(step(either(kind, f"echo $$ >{tmp_path}/pid; exec sleep 60")))
        task = os.getpgid(written_pid("pid"))
        for group in {written_pid(f"spool/{running.token}/pid"), task}:
            os.killpg(group, signal.SIGKILL)
        with pytest.raises(StepFailed, match=f"^the {kind} was killed, and its result is unknown$"):
            finish(running)

    def test_cancel_ends_all_that_it_started(self, kind, tmp_path):
        command = f"""setsid sh -c 'trap "" TERM; echo $$ >{tmp_path}/pid; sleep 60' & wait"""
        placements = [{"file": "a", "path": f"{tmp_path}/placed", "remove": True}]
        running = start(step(either(kind, command), {"a": ""}, placements=placements))
        pid = written_pid("pid")
        OPERATION.cancel(running)
        assert wait_for(lambda: not is_alive(pid))
        assert not os.path.exists("placed")

    def test_timeout(self, kind):
        assert failure(either(kind, "sleep 60"), timeout=0.2) == "it did not end within its timeout of 0.2 s"

    def test_artifacts_are_placed_and_removed(self, kind, tmp_path):
        (tmp_path / "folder").mkdir()
        placements = [
            {"file": "a", "path": f"{tmp_path}/new/{{{{ 1 }}}} $(id)", "remove": False},
            {"file": "a", "path": f"{tmp_path}/folder", "remove": True},
            {"file": "tree", "path": f"{tmp_path}/copy", "remove": True},
        ]
        text = either(kind, f"cd {tmp_path}; cat folder/a copy/sub/b; exit 1")
        assert failure(text, {"a": "A", "tree/sub/b": "B"}, placements=placements).endswith(": AB")
        assert [str(path) for path in Path().rglob("*") if path.is_file()] == ["new/{{ 1 }} $(id)"]

    def test_an_artifact_that_cannot_be_placed(self, kind, write):
        placements = [{"file": "a", "path": os.path.abspath(write("file", "")) + "/a", "remove": True}]
        message = failure(either(kind, "true"), {"a": ""}, placements=placements)
        assert message.startswith("cannot copy an artifact to its path: ")


class TestRemoteHost:
    def test_script(self, sshd):
        script = """#!/bin/bash
            via=${SSH_CONNECTION#* * } mode=$(stat -c %a ..) placed=$(cat ~/placed/a data/b)
            listed=$(cat /proc/{$$,$PPID}/cmdline | grep -ac sesame)
            echo said
        """
        key = "sesame $(id) '\n"
        result = run(
            script,
            {"a": "A", "data/b": "B"},
            address=sshd.address,
            inputs={"key": key},
            outputs=["via", "mode", "placed", "listed", "key"],
            placements=[{"file": "a", "path": "~/placed/", "remove": True}],
            keeps_log=True,
        )
        via = f"{sshd.address} {sshd.port}"
        assert result == {
            "outputs": {"via": via, "mode": "700", "placed": "AB", "listed": "0", "key": key},
            "log": "said\n",
        }
        assert list((sshd.home / "placed").iterdir()) == []

    def test_a_server_that_a_script_starts_goes_on(self, sshd):
        pid = int(outputs("sleep 600 & pid=$!", address=sshd.address, outputs=["pid"])["pid"])
        assert is_alive(pid)
        os.kill(pid, signal.SIGKILL)

    def test_a_script_fails(self, sshd, monkeypatch):
        monkeypatch.delenv("HEAT_LIKE_SSH_PORT")
        assert failure('echo "$0"; exit 255', address=f"{sshd.address}:{sshd.port}") == (
            "the script exited with status 255: main.sh"
        )

    def test_cancel_ends_a_script_there(self, sshd, tmp_path):
        running = start(step(f"trap '' TERM; echo $$ >{tmp_path}/pid; sleep 60", address=sshd.address))
        pid = written_pid("pid")
        OPERATION.cancel(running)
        assert wait_for(lambda: not is_alive(pid))

    def test_playbook(self, sshd, tmp_path):
        playbook = play("""
            - {raw: 'echo ${SSH_CONNECTION#* * }; cat {{ path }}', register: said}
            - set_stats: {data: {said: "{{ said.stdout_lines }}"}}
        """)
        path = str(tmp_path / "there" / "a")
        assert outputs(
            playbook,
            {"a": "A"},
            address=sshd.address,
            inputs={"path": path, "ansible_python_interpreter": sys.executable},
            placements=[{"file": "a", "path": path, "remove": True}],
        ) == {"said": [f"{sshd.address} {sshd.port}", "A"]}
        assert not os.path.exists(path)

    @pytest.mark.parametrize("kind", ["script", "playbook"])
    def test_host_keys(self, kind, sshd, monkeypatch):
        text = "true" if kind == "script" else play("- raw: 'true'")
        sshd.known_hosts.write_text("")
        assert outputs(text, address=sshd.address) == {}
        sshd.known_hosts.write_text(f"[{sshd.address}]:{sshd.port} {(sshd.folder / 'user_key.pub').read_text()}")
        message = failure(text, address=sshd.address)
        assert f"cannot reach {sshd.address}: " in message
        assert "Host key verification failed" in message
        monkeypatch.setenv("OPERA_SSH_HOST_KEY_CHECKING", "false")
        assert outputs(text, address=sshd.address) == {}
