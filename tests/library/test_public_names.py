import re
import subprocess
import sys
from collections import defaultdict
from importlib import import_module

import pytest

import heat_like
from tests.support import REPOSITORY

PLUGIN_MODULES = sorted(f"heat_like.plugin.{path.stem}" for path in (REPOSITORY / "heat_like/plugin").glob("[a-z]*.py"))


def test_the_manual_lists_exactly_the_public_names():
    listed = defaultdict(set)
    for module, names in re.findall(
        r"^\| `(heat_like[\w.]*)`[^|]*\|(.*)", (REPOSITORY / "docs/library.md").read_text(), re.M
    ):
        listed[module] |= set(re.findall(r"`(\w+)`", names))
    assert listed == {module: set(import_module(module).__all__) for module in ("heat_like", *PLUGIN_MODULES)}


def test_each_name_is_there_and_no_other():
    assert [name for name in heat_like.__all__ if not hasattr(heat_like, name) or name not in dir(heat_like)] == []
    with pytest.raises(AttributeError):
        heat_like.gather  # noqa: B018


def test_loading_a_template_imports_no_engine():
    script = "import sys, heat_like; heat_like.load(sys.argv[1]).resources; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, REPOSITORY / "examples/hello.yaml"], text=True)
    assert {"sqlalchemy", "heat_like.engine", "heat_like.cli"} & set(modules.split()) == set()
