"""What the warm process leaves in the temp directory."""

import contextlib
import importlib.util
import os
import signal
import socket
import subprocess
import sys
import tempfile

import pytest

from heat_like.resources.tosca.runner import shared_folder
from heat_like.resources.tosca.runner.payloads import Payloads
from heat_like.resources.tosca.runner.shared_folder import SharedFolder
from tests.support import REPOSITORY, require, wait_for


@pytest.fixture
def temp(tmp_path, monkeypatch):
    (folder := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@contextlib.contextmanager
def warm_process(temp):
    """It ends with the block, if not sooner."""
    require(importlib.util.find_spec("ansible"), "needs ansible-core")
    program = "from heat_like.resources.tosca.runner.server import serve; serve('ansible-playbook', True)"
    ours, theirs = socket.socketpair()
    with theirs, subprocess.Popen([sys.executable, "-c", program], stdin=theirs, cwd=REPOSITORY) as process, ours:
        wait_for(lambda: list(temp.glob("*/ansible.cfg")))
        yield process


def test_its_folder_goes_when_it_is_asked_to_end(temp):
    with warm_process(temp) as process:
        process.terminate()
        process.wait()
    assert os.listdir(temp) == []


def test_the_next_one_removes_the_folder_of_one_that_was_killed(temp):
    with warm_process(temp) as process:
        (its_folder,) = temp.iterdir()
        SharedFolder().remove()
        assert list(temp.iterdir()) == [its_folder]
        process.send_signal(signal.SIGKILL)
    SharedFolder().remove()
    assert os.listdir(temp) == []


def test_nothing_else_is_taken_for_abandoned(temp, write):
    others = [write(f"temp/{name}", "") for name in ("heat-like-ansible-file", "heat-like-other/file")]
    (link := temp / "heat-like-ansible-link").symlink_to("heat-like-other")
    SharedFolder().remove()
    assert [os.path.exists(path) for path in (*others, link)] == [True, True, True]


def test_a_run_that_ends_while_the_folder_is_emptied_leaves_nothing(temp, tmp_path, write, monkeypatch):
    shared, remove_folder = SharedFolder(), os.rmdir
    write("run/ansiballz_cache/ansible.modules.ping", "archive")

    def after_a_run_has_ended(*arguments, **options):
        Payloads(shared.path, tmp_path / "run").collect()
        remove_folder(*arguments, **options)

    monkeypatch.setattr(shared_folder.os, "rmdir", after_a_run_has_ended)
    shared.remove()
    assert os.listdir(temp) == []
