"""A command leaves out slow libraries where they would change nothing. Modules are counted, and time never is."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib import metadata

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from heat_like import config, entry_points
from heat_like.cli.session import embedded
from heat_like.db.connection import DATABASE_FILE, open_store
from tests.support import REPOSITORY

HELLO = str(REPOSITORY / "examples/hello.yaml")
NEVER_NEEDED = {"oslo_config", "oslo_messaging", "alembic", "sqlalchemy.dialects.mysql", "yaql", "regex", "requests"}
NEVER_NEEDED |= {"sqlalchemy.dialects.postgresql", "oslo_log", "prometheus_client", "eventlet"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("HOME", "SNAP", "SNAP_COMMON"):
        monkeypatch.setenv(name, str(tmp_path / name))


def imported_by(*arguments):
    script = "import sys; from heat_like.cli.main import main; print(main(), *sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, *arguments], input="", capture_output=True, text=True)
    status, *modules = done.stdout.splitlines()[-1].split()
    assert status == "0", done.stderr
    return set(modules)


def test_help_imports_nothing_of_the_product_but_its_flags():
    script = "import sys; from heat_like.cli.main import main\ntry: main(['--help'])\nfinally: print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1].split()
    assert set(modules) & (NEVER_NEEDED | {"yaml", "stevedore", "sqlalchemy", "heat_like.template"}) == set()


def test_validate_imports_only_what_it_uses():
    unused = {
        "sqlalchemy",
        "cryptography",
        "platformdirs",
        "prettytable",
        "difflib",
        "heat_like.engine",
        "heat_like.records",
    }
    assert imported_by("validate", HELLO) & (NEVER_NEEDED | unused) == set()


def test_embedded_commands_import_only_what_they_use():
    assert imported_by("stack", "create", "s", "-t", HELLO) & NEVER_NEEDED == set()
    assert imported_by("stack", "delete", "s") & (NEVER_NEEDED | {"prettytable"}) == set()


@pytest.mark.parametrize("overrides", [{}, {"state_dir": "~/here", "port": 0, "default_project": None}])
def test_the_defaults_are_those_that_oslo_config_gives(write, overrides):
    empty = [write("empty.conf", "")]
    assert repr(config.read_settings(**overrides)) == repr(config.read_settings(empty, **overrides))
    assert config.read_limits() == config.read_limits(empty)


def test_every_place_where_oslo_config_looks_is_looked_at(monkeypatch):
    def places(function):
        seen = set()
        with monkeypatch.context() as patch:
            patch.setattr(os.path, "exists", seen.add)
            function([])
        return {path for path in seen if "heat-like.conf" in path}

    assert places(config.read_limits) == places(config.open_config) != set()


@pytest.mark.parametrize(
    "path",
    [
        "HOME/heat-like.conf",
        "HOME/.heat-like/heat-like.conf.d/more.conf",
        "SNAP/etc/heat-like/heat-like.conf",
    ],
)
def test_a_file_in_a_usual_place_is_read(tmp_path, path):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text("[limits]\nmax_resources = 7\n")
    assert config.read_limits().max_resources == config.read_settings().limits.max_resources == 7


@pytest.mark.parametrize(
    ("variable", "section", "name"),
    [
        ("OS_DEFAULT__WORKER_THREADS", "service", "worker_threads"),
        ("OS_LIMITS__MAX_RESOURCES", "limits", "max_resources"),
        ("OS_API__PORT", "api", "port"),
    ],
)
def test_a_variable_is_read(monkeypatch, variable, section, name):
    monkeypatch.setenv(variable, "7")
    assert getattr(getattr(config.read_settings(), section), name) == 7


def test_a_fresh_database_is_what_the_migrations_make(tmp_path):
    def contents(path):
        with closing(sqlite3.connect(path)) as database:
            schema = database.execute("SELECT type, name, tbl_name, sql FROM sqlite_master ORDER BY name").fetchall()
            revisions = database.execute("SELECT * FROM alembic_version").fetchall()
        return [(*names, "".join((sql or "").split())) for *names, sql in schema], revisions

    open_store(config.read_settings(state_dir=str(tmp_path / "fresh"))).close()
    with sa.create_engine(f"sqlite:///{tmp_path}/migrated", poolclass=sa.NullPool).begin() as connection:
        settings = Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "heat_like.db:migrations")
        command.upgrade(settings, "head")
    assert contents(tmp_path / "fresh" / DATABASE_FILE) == contents(tmp_path / "migrated")


@pytest.mark.parametrize("group", ["heat_like.templates", "heat_like.resource_types", "heat_like.functions"])
def test_every_installed_plug_in_is_found(group):
    assert entry_points.Namespace(group).names == metadata.entry_points(group=group).names


def test_the_end_of_an_operation_ends_the_pause_of_its_command():
    source = {"template": "heat_template_version: rocky"}
    with embedded(config.read_settings()) as session:
        session.client.create_stack("s", source, {})
        session.pause(3600)
        assert session.client.show_stack("s")["stack_status"] == "CREATE_COMPLETE"
