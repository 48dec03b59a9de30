"""Embedded commands lose nothing to kill -9, to a full disk or to each other.

HEAT_LIKE_TEST_KILLS sets the number of kills, and HEAT_LIKE_TEST_FILL_LEVELS that of the levels of free space.
"""

import contextlib
import json
import os
import random
import re
import resource
import subprocess
import time
import warnings
from collections import Counter
from pathlib import Path

import pytest

from tests.support import COMMAND, hot, running, wait_for

KILLS = int(os.environ.get("HEAT_LIKE_TEST_KILLS", 6))
FILL_LEVELS = int(os.environ.get("HEAT_LIKE_TEST_FILL_LEVELS", 2))
KIB = 1024
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

# A new version replaces the files and runs the commands again. Each run of a command adds a line to the log.
TEMPLATE = hot("""
    parameters:
      version: {type: string}
      world: {type: string}
    resources:
      first:
        type: Local::Command
        properties:
          environment: &variables {VERSION: {get_param: version}, WORLD: {get_param: world}}
          command: echo first $VERSION >>$WORLD.log; echo $VERSION
          delete_command: echo first deleted >>$WORLD.log
      page:
        type: Local::File
        properties:
          path: {list_join: ["", [{get_param: world}, /page-, {get_param: version}]]}
          content: {get_attr: [first, stdout]}
      parts:
        type: OS::Heat::ResourceGroup
        properties:
          count: 2
          resource_def:
            type: Local::File
            properties:
              path: {list_join: ["", [{get_param: world}, /part-%index%-, {get_param: version}]]}
              content: {get_attr: [first, stdout]}
      last:
        type: Local::Command
        depends_on: [page, parts]
        properties:
          environment: *variables
          command: echo last $VERSION >>$WORLD.log
          delete_command: echo last deleted >>$WORLD.log
""")


@pytest.fixture(autouse=True)
def template(write):
    write("t.yaml", TEMPLATE)


def request(verb, name, version=None):
    """The arguments of a command on the stack `name`, whose files go to the folder of that name."""
    inputs = ["-t", "t.yaml", "--parameter", f"version={version}", "--parameter", f"world={name}"] if version else []
    return ["stack", verb, name, *inputs]


def files_of(name):
    return {path.name: path.read_text() for path in Path(name).glob("*")}


def log_of(name):
    return path.read_text().splitlines() if (path := Path(f"{name}.log")).exists() else []


def files_at(version):
    return {f"{stem}-{version}": version for stem in ("page", "part-0", "part-1")} if version else {}


def log_at(*versions):
    """The version None is the delete."""
    runs = [[f"first {v}", f"last {v}"] if v else ["last deleted", "first deleted"] for v in versions]
    return [line for run in runs for line in run]


def statuses(cli):
    listed = json.loads(cli("stack", "list", "-f", "json").out)
    return {stack["Stack Name"]: stack["Stack Status"] for stack in listed}


def version_of(cli, name):
    return json.loads(cli("stack", "show", name, "-f", "json").out)["parameters"]["version"]


def assert_rows_match_the_world(cli, name, version):
    assert files_of(name) == files_at(version)
    if version is None:
        assert name not in statuses(cli)
        assert not Path(name).exists()
    else:
        assert statuses(cli)[name] in ("CREATE_COMPLETE", "UPDATE_COMPLETE")
        assert version_of(cli, name) == version
        listed = json.loads(cli("stack", "resource", "list", name, "--nested-depth", 1, "-f", "json").out)
        assert [row["resource_status"].partition("_")[2] for row in listed] == ["COMPLETE"] * 6


def traces_in(folder):
    with contextlib.suppress(FileNotFoundError):
        return {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}


@contextlib.contextmanager
def at_work(arguments, state):
    """A process from when it first touches the state folder: a kill during Python's imports would prove nothing."""
    before = traces_in(state)
    with running(*arguments, **PIPES) as process:
        while traces_in(state) == before and process.poll() is None:
            time.sleep(0.0005)
        yield process


LIFE = [("create", "1"), ("update", "2"), ("delete", None)]


def measure_work(state):
    """The seconds that each command works for when it is left alone, and those before the first has any effect."""
    seconds = {}
    for verb, version in LIFE:
        with at_work(request(verb, "measured", version), state) as process:
            began = time.monotonic()
            if verb == "create":
                wait_for(Path("measured.log").exists)
                seconds["set-up"] = time.monotonic() - began
            process.stderr.read()
            assert process.wait() == 0
            seconds[verb] = time.monotonic() - began
    return seconds


def kill_after(seconds, arguments, state):
    """Gives whether the kill came before the command's end, and whether the command had reported any progress."""
    with at_work(arguments, state) as process:
        time.sleep(seconds)
        process.kill()
        errors = process.communicate()[1]
    assert "Traceback" not in errors
    assert process.returncode <= 0, errors
    return process.returncode < 0, "_IN_PROGRESS" in errors


def recover(cli, verb, name, version, was_accepted, prefers_to_continue):
    """What a user types next. A request that was seen to be accepted needs no second one."""
    status = statuses(cli).get(name)
    if verb == "create":
        assert status or not was_accepted
        again = request("update" if status else "create", name, version)
        is_stored = status is not None
    else:
        again = request(verb, name, version)
        is_stored = version_of(cli, name) == version if version else status in (None, "DELETE_IN_PROGRESS")
        assert is_stored or not was_accepted
    if status or verb != "delete":
        result = cli(*(request("continue", name) if is_stored and prefers_to_continue else again))
        assert result.status == 0, result.err


@pytest.mark.timeout(180 + 10 * KILLS)
def test_a_kill_at_any_moment_loses_nothing_and_runs_nothing_twice(cli, tmp_path, monkeypatch):
    seconds, landed = measure_work(tmp_path / "state"), Counter()
    for seed in range(3 * KILLS):
        chance, name, state = random.Random(seed), f"seed{seed}", tmp_path / f"state{seed}"
        monkeypatch.setenv("HEAT_LIKE_STATE_DIR", str(state))
        for done, (verb, version) in enumerate(LIFE, 1):
            phase = "set-up" if verb == "create" and seed % 2 else verb
            was_killed, was_accepted = kill_after(chance.random() * seconds[phase], request(verb, name, version), state)
            landed[phase] += was_killed
            recover(cli, verb, name, version, was_accepted, prefers_to_continue=chance.random() < 0.5)
            assert_rows_match_the_world(cli, name, version)
            assert log_of(name) == log_at(*(version for _, version in LIFE[:done]))
        if landed.total() >= KILLS:
            break
    print("kills:", dict(landed))
    assert landed.total() >= KILLS


class SmallDisk:
    """A tmpfs in a mount namespace that only the test's own commands enter, so it needs no root."""

    def __init__(self, folder, holder):
        self.prefix = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials", "--wd"]
        self._seen_from_here = Path(f"/proc/{holder.pid}/root{folder}")

    def fill(self, room):
        space = os.statvfs(self._seen_from_here)
        (self._seen_from_here / "ballast").write_bytes(bytes(space.f_bavail * space.f_frsize - room))

    def make_room(self, process):
        (self._seen_from_here / "ballast").unlink()


class SizeLimit:
    """Stands in where namespaces are forbidden: no file can grow beyond the room that is left."""

    prefix = ()

    def fill(self, room):
        self.prefix = ["prlimit", f"--fsize={room}:"]

    def make_room(self, process):
        self.prefix = ()
        if process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, resource.getrlimit(resource.RLIMIT_FSIZE))


@pytest.fixture
def disk(tmp_path, monkeypatch):
    """Holds the state folder alone, so that the log of what ran is never cut short."""
    (folder := tmp_path / "disk").mkdir()
    monkeypatch.setenv("HEAT_LIKE_STATE_DIR", str(folder / "state"))
    script = "unshare --user --map-root-user --mount sh -c 'mount -t tmpfs -o size=16m disk disk && echo && exec cat'"
    with subprocess.Popen(f"exec {script}", shell=True, stdin=subprocess.PIPE, text=True, **PIPES) as holder:
        if holder.stdout.readline():
            yield SmallDisk(folder, holder)
        else:
            warnings.warn(f"no tmpfs, so a file size limit stands in: {holder.stderr.read()}", stacklevel=1)
            yield SizeLimit()


def run_on(disk, *arguments):
    result = subprocess.run([*disk.prefix, *COMMAND, *arguments], stdin=subprocess.DEVNULL, text=True, **PIPES)
    assert "Traceback" not in result.stderr
    return result


NO_ROOM = re.compile("disk is full|No space left on device|disk I/O error|File too large")
# A command's output and exit status go to the same disk. Without them its step fails, and an update runs it again.
FAILED_COMMAND = re.compile(r"the command exited.*\(in resources\.(\w+)")


def run_out_of_room(disk, room, arguments):
    """Run a command on a disk with `room` bytes free, which gets more once the command has ended or has complained."""
    disk.fill(room)
    with subprocess.Popen(
        [*disk.prefix, *COMMAND, *arguments], stdin=subprocess.DEVNULL, text=True, **PIPES
    ) as process:
        try:
            errors = ""
            while not NO_ROOM.search(errors) and (line := process.stderr.readline()):
                errors += line
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.3)  # so that one that gives up also has to stop on the full disk
            disk.make_room(process)
            errors += process.stderr.read()
            process.wait()
        finally:
            process.kill()
    assert "Traceback" not in errors, errors
    if process.returncode:
        assert process.returncode == 1
        (error,) = [line for line in errors.splitlines() if line.startswith("error: ")]
        assert NO_ROOM.search(error) or FAILED_COMMAND.search(error), errors
    return process.returncode, errors


def levels(most):
    """Spread evenly below `most`, in whole pages."""
    return sorted({most * (2 * n + 1) // (2 * FILL_LEVELS) // (4 * KIB) * 4 for n in range(FILL_LEVELS)})


def finish_on(disk, name, status, errors):
    if status:
        result = run_on(disk, *request("update", name, "1"))
        if "could not be found" in result.stderr:
            result = run_on(disk, *request("create", name, "1"))
        assert result.returncode == 0, result.stderr
    assert (files_of(name), list(dict.fromkeys(log_of(name)))) == (files_at("1"), log_at("1"))
    repeated = {line.split()[0] for line in Counter(log_of(name)) - Counter(log_at("1"))}
    assert repeated <= set(FAILED_COMMAND.findall(errors))


@pytest.mark.parametrize("kib", [0, *levels(190 * KIB)])
def test_a_full_disk_at_the_first_start_leaves_a_folder_that_works(disk, kib):
    status, errors = run_out_of_room(disk, kib * KIB, request("create", "s", "1"))
    assert NO_ROOM.search(errors)
    finish_on(disk, "s", status, errors)


@pytest.mark.parametrize("kib", [40, *levels(320 * KIB)])
def test_a_full_disk_spares_earlier_stacks_and_only_delays_the_operation(disk, kib):
    assert run_on(disk, *request("create", "earlier", "1")).returncode == 0
    status, errors = run_out_of_room(disk, kib * KIB, request("create", "s", "1"))
    assert NO_ROOM.search(errors)
    finish_on(disk, "s", status, errors)
    assert files_of("earlier") == files_at("1")
    assert run_on(disk, *request("delete", "earlier")).returncode == 0
    assert (files_of("earlier"), log_of("earlier")) == ({}, log_at("1", None))


def at_once(requests):
    """Gives each command's exit status and error output."""
    with contextlib.ExitStack() as all_end:
        processes = [all_end.enter_context(running(*arguments, **PIPES)) for arguments in requests]
        errors = [process.communicate()[1] for process in processes]
    assert [text for text in errors if "Traceback" in text or "database" in text] == []
    return [(process.returncode, text) for process, text in zip(processes, errors, strict=True)]


def test_eight_creates_at_once_on_a_new_state_folder_all_finish(cli):
    names = [f"s{n}" for n in range(8)]
    assert [status for status, _ in at_once(request("create", name, "1") for name in names)] == [0] * 8
    for name in names:
        assert_rows_match_the_world(cli, name, "1")
        assert log_of(name) == log_at("1")


def test_of_eight_creates_of_one_stack_one_wins(cli):
    results = at_once(request("create", "s", str(n)) for n in range(8))
    (winner,) = [str(n) for n, (status, _) in enumerate(results) if status == 0]
    assert sum("already exists" in errors for _, errors in results) == 7
    assert_rows_match_the_world(cli, "s", winner)
    assert log_of("s") == log_at(winner)


def test_eight_updates_of_one_stack_leave_the_last_alone(cli):
    assert cli(*request("create", "s", "old")).status == 0
    results = at_once(request("update", "s", str(n)) for n in range(8))
    assert [errors for status, errors in results if status and "another request took over" not in errors] == []
    last = version_of(cli, "s")
    assert results[int(last)][0] == 0
    assert_rows_match_the_world(cli, "s", last)
    assert (log_of("s")[-1], max(Counter(log_of("s")).values())) == (f"last {last}", 1)
    assert cli(*request("delete", "s")).status == 0
    assert_rows_match_the_world(cli, "s", None)
