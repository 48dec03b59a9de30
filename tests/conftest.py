import os
import signal
import socket
import sys
import zlib
from collections import namedtuple

import pytest

from heat_like import entry_points
from heat_like.cli.main import main
from heat_like.engine.stacks.logins import StoredLogins
from heat_like.errors import _Allowance
from heat_like.plan.checking.check import check_tree
from heat_like.plan.request.inputs import read_inputs
from heat_like.plan.tree.stacks import Rules
from heat_like.records import Stack
from heat_like.settings import Limits, Settings
from heat_like.template.blueprint import fold_output
from heat_like.template.evaluator.evaluation import resolve as resolve_tree
from heat_like.template.inputs.cloud import Cloud
from heat_like.template.problems import Report
from heat_like.template.scope import Identity, Surroundings
from tests import servers, support

pytest.register_assert_rewrite("tests.cli.verbs")

Result = namedtuple("Result", "status out err")


@pytest.fixture(autouse=True, scope="session")
def interruptible_children():
    """A shell's background job ignores SIGINT, and so would every command that a test interrupts."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def no_clouds(tmp_path_factory):
    """openstacksdk takes the first clouds.yaml that exists, and looks in /etc/openstack too."""
    path = tmp_path_factory.mktemp("openstack") / "clouds.yaml"
    path.write_text("clouds: {}")
    return str(path)


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch, no_clouds):
    """No test reads the user's configuration, state or credentials."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HEAT_LIKE_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in [name for name in os.environ if name.startswith(("OS_", "AWS_", "KUBE"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", no_clouds)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture
def nowhere_to_go(monkeypatch, closed_port, tmp_path):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed_port}")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))


@pytest.fixture(autouse=True)
def own_time_for_suggestions(monkeypatch):
    """A test with thousands of wrong names must not use up that of the next."""
    monkeypatch.setattr("heat_like.errors._allowance", _Allowance())


@pytest.fixture
def check():
    """Check a request as the engine does. Gives the report, with the root's plan as `plan`."""

    def run(template, limits=None, offline=False, **source):
        report, limits = Report(offline=offline, values_optional=offline), limits or Limits()
        if inputs := read_inputs({"template": template, **source}, limits, report):
            cloud = Cloud() if offline else StoredLogins(Stack("id", "stack", "demo", "id", 0), "openstack", Settings())
            surroundings = Surroundings(inputs.files, limits, cloud)
            identity = Identity() if offline else Identity("stack", "id", "demo")
            report.plan = check_tree(inputs, identity, surroundings, Rules(), report)
        return report

    return run


@pytest.fixture
def errors(check):
    return lambda *arguments, **source: [problem.message for problem in check(*arguments, **source).errors]


@pytest.fixture
def output(check):
    """The value of the output `o` of a template that needs no resource to run."""

    def run(template, **source):
        report = check(template, **source)
        report.raise_errors()
        scope = report.plan.scope
        return resolve_tree(fold_output(scope.definitions.outputs["o"], scope).value, scope)[0]

    return run


@pytest.fixture
def cloud(monkeypatch):
    types = {"Test::Thing": support.Thing, "Test::Playbook": support.Playbook}
    namespace, load = entry_points.RESOURCE_TYPES, entry_points.RESOURCE_TYPES.load
    monkeypatch.setattr(namespace, "names", namespace.names | set(types))
    monkeypatch.setattr(namespace, "load", lambda name, base: types.get(name) or load(name, base))
    support.CLOUD.reset()
    return support.CLOUD


def pytest_generate_tests(metafunc):
    """The tests of the engine and the store run on each database, and all others on SQLite."""
    is_given = any("database" in mark.args[0] for mark in metafunc.definition.iter_markers("parametrize"))
    if "database" in metafunc.fixturenames and not is_given:
        _, folder, *below = metafunc.definition.path.relative_to(support.REPOSITORY).parts
        if chosen := metafunc.definition.get_closest_marker("databases"):
            metafunc.parametrize("database", chosen.args)
        elif below[:1] == ["topology"]:
            # These run many scripts, so the databases take turns at being in the quick suite.
            turn = zlib.crc32(metafunc.definition.name.encode()) % len(servers.DATABASES)
            metafunc.parametrize("database", servers.slow_but_for(servers.DATABASES[turn], servers.DATABASES))
        elif folder in ("engine", "db"):
            metafunc.parametrize("database", servers.DATABASES)


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(scope="session")
def shared_databases():
    with servers.SharedDatabases() as databases:
        yield databases


@pytest.fixture
def database_url(database, shared_databases):
    """Empty for SQLite."""
    return "" if database == "sqlite" else shared_databases.emptied(database)


@pytest.fixture
def start_engine(tmp_path, database_url):
    started = []

    def start(**options):
        if database_url:
            options = {"connection": database_url, "auth_encryption_key": servers.KEY, **options}
        started.append(support.Engine(options.pop("state_dir", tmp_path / "state"), **options))
        return started[-1]

    yield start
    for engine in started:
        engine.stop()


@pytest.fixture
def engine(start_engine):
    return start_engine()


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit:
            status = exit.code
        return Result(status, *capsys.readouterr())

    handler, hook = signal.getsignal(signal.SIGTERM), sys.unraisablehook
    yield run
    sys.unraisablehook = hook
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture
def closed_port():
    """A port of ours on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture
def write(tmp_path):
    def run(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return run
