import os
import stat
from pathlib import Path

import pytest

from heat_like.cli.saving import save
from heat_like.errors import HeatLikeError


def mode_of(name):
    return stat.S_IMODE(os.stat(name).st_mode)


@pytest.mark.parametrize(
    ("before", "options", "after"),
    [
        pytest.param(0o640, {}, 0o640, id="a file keeps its mode"),
        pytest.param(0o640, {"mode_from": "model"}, 0o640, id="even if there is a model"),
        pytest.param(None, {"mode_from": "model"}, 0o700, id="a new one follows the model"),
        pytest.param(0o644, {"is_secret": True}, 0o600, id="a secret is for its owner"),
    ],
)
def test_modes(write, before, options, after):
    os.chmod(write("model", ""), 0o700)
    if before:
        os.chmod(write("result", "old"), before)
    save("result", "å\r\n", **options)
    assert (Path("result").read_bytes(), mode_of("result")) == ("å\r\n".encode(), after)


def test_a_new_file_is_as_any_other(write):
    save("result", b"")
    assert mode_of("result") == mode_of(write("other", ""))


def test_a_link_stays_a_link(write):
    os.symlink(write("real", "old"), "link")
    save("link", "new")
    assert (os.path.islink("link"), Path("real").read_text()) == (True, "new")


def test_a_file_that_the_shell_has_opened_is_not_replaced():
    with open("result", "w+") as file:
        save(f"/dev/fd/{file.fileno()}", "new")
        assert file.read() == "new"


def test_a_full_disk_leaves_the_file_as_it_was(write, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    write("out/result", "old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(HeatLikeError, match="cannot write out/result: No space"):
        save("out/result", "new")
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"result": "old"}
