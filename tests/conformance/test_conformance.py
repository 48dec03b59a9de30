"""Runs the black-box suites and corpora that are kept beside the repository."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.servers import SERVER_URLS, Cluster
from tests.support import COMMAND, SHARED, require, serving

# TripleO's templates are fetched with pip, which needs the user's own settings.
USERS_ENVIRONMENT = dict(os.environ)

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(autouse=True)
def shared():
    require((SHARED / "conformance").is_dir(), f"needs the conformance suites in {SHARED}")


@pytest.fixture
def url(tmp_path):
    with serving(tmp_path / "server") as (_, endpoint):
        yield endpoint


def runner(script, *arguments):
    command = [sys.executable, SHARED / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=USERS_ENVIRONMENT)


def listed(name):
    lines = (SHARED / "corpora" / name).read_text().splitlines()
    return [line.split() for line in lines if line.strip() and not line.startswith("#")]


def test_heat_cases(url):
    result = runner("conformance/heat_cases.py", url)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("database", SERVER_URLS)
def test_heat_cases_on_a_cluster(database_url, tmp_path):
    with Cluster(tmp_path, database_url) as cluster:
        *_, api = cluster.start("engine", "engine", "worker", "worker", "api --port 0")
        result = runner("conformance/heat_cases.py", api.name)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Traceback" not in cluster.log()


def test_tripleo_over_rest_and_from_the_command_line(url, cli, tmp_path):
    result = runner("conformance/tripleo.py", url)
    assert result.returncode == 0, result.stdout + result.stderr
    answers = json.loads(gzip.decompress((SHARED / "conformance/tripleo-answers.json.gz").read_bytes()))
    name = "keystone/keystone-container-puppet"
    arguments = shlex.split(runner("conformance/tripleo.py", "--export", name, tmp_path).stdout)
    assert cli("stack", "create", "keystone", *arguments).status == 0
    shown = json.loads(cli("stack", "output", "show", "keystone", "--all", "-f", "json").out)
    assert {key: output["output_value"] for key, output in shown.items()} == answers[name]


def test_the_benchmark_gets_right_answers(url):
    result = runner("bench/rest_bench.py", url, "--sizes", "10", "--stacks", "10")
    assert result.returncode == 0, result.stderr


def test_valid_templates_are_accepted(cli, monkeypatch):
    monkeypatch.chdir(SHARED / "corpora")
    results = [cli("validate", *arguments) for arguments in listed("valid.txt")]
    assert len(results) > 200
    assert [result.err for result in results if result.status] == []


def test_invalid_templates_are_refused_for_their_cause(cli, monkeypatch):
    monkeypatch.chdir(SHARED / "corpora")
    for path, cause in listed("invalid.txt"):
        result = cli("validate", path)
        assert result.status == 1
        assert re.search(f"error: .*{re.escape(cause)}", result.err), result.err


@pytest.mark.parametrize("source", ["opera-0.7.0", "spec"])
def test_tosca_cases(source):
    command = shlex.join([*COMMAND, "tosca"])
    flags = ["--command", command, "--forbid-tracebacks", "--source", source, "--jobs", "2"]
    result = runner("conformance/tosca_cases.py", *flags)
    assert result.returncode == 0, result.stdout + result.stderr


def test_tosca_templates_are_accepted(cli, monkeypatch):
    refusals = []
    for _, folder, template, *inputs in (lines := listed("tosca.txt")):
        monkeypatch.chdir(SHARED / "corpora" / folder)
        result = cli("tosca", "validate", *(f"--inputs={name}" for name in inputs), template)
        refusals += [result.err] if result.status else []
    assert len(lines) > 50
    assert refusals == []


@pytest.mark.slow
def test_tosca_templates_deploy_and_undeploy(cli, monkeypatch, tmp_path):
    """One after another, since some use the same fixed folder."""
    lines = [line for line in listed("tosca.txt") if line[0] == "deploy"]
    assert len(lines) > 10
    for number, (_, folder, template, *inputs) in enumerate(lines):
        monkeypatch.chdir(shutil.copytree(SHARED / "corpora" / folder, tmp_path / str(number)))
        for command, status in (
            (["deploy", *(f"--inputs={name}" for name in inputs), template], "deployed"),
            (["undeploy"], "undeployed"),
        ):
            result = cli("tosca", *command, "--workers=16")
            assert result.status == 0, f"{folder}: {result.err}"
            assert json.loads(cli("tosca", "info", "-f", "json").out)["status"] == status


def test_a_deployment_of_opera_is_taken_over(cli, monkeypatch, tmp_path):
    monkeypatch.chdir(shutil.copytree(SHARED / "conformance/opera-state", tmp_path / "copy"))
    monkeypatch.setenv("TRACE_FILE", str(tmp_path / "trace"))
    assert cli("tosca", "deploy", "service.yaml").status == 0
    outputs = json.loads(cli("tosca", "outputs", "-f", "json").out)
    assert {name: output["value"] for name, output in outputs.items()} == {
        "label": "from-the-inputs",
        "ticket": "T-662188",
        "seen": ["T-662188"],
    }
    assert cli("tosca", "undeploy").status == 0
    assert (tmp_path / "trace").read_text().splitlines() == ["delete client", "delete from-the-inputs T-662188"]
