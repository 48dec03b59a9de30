"""A third party's package, installed with pip, adds to heat-like by entry points alone."""

import os
import subprocess
import sys

import pytest

from tests.support import COMMAND, hot, tosca

PROJECT = """
[project]
name = "acme"
version = "1"

[project.entry-points."heat_like.templates"]
"acme_version.1" = "acme:Acme1"
"heat_template_version.broken" = "acme_gone:Version"

[project.entry-points."heat_like.functions"]
shout = "acme:Shout"
whisper = "acme:missing"

[project.entry-points."heat_like.resource_types"]
"Acme::Greeting" = "acme:Greeting"
"Acme::Broken" = "acme_gone:Type"
"Acme::NoType" = "acme:even"

[project.entry-points."heat_like.constraints"]
"acme.even" = "acme:even"

[project.entry-points."heat_like.providers"]
acme = "acme:Acme"

[project.entry-points."heat_like.exporters"]
names = "acme:Names"
"""
MODULE = '''
from pathlib import Path

from heat_like.plugin.resources import Attribute, Done, ResourceType, String
from heat_like.plugin.templates import Function, Hot20210416
from heat_like.plugin.translation import Exporter, Provider


class Acme(Provider):
    folder = Path("mappings")


class Names(Exporter):
    def export(self, translation, request, report):
        return " ".join(translation.steps)


class Acme1(Hot20210416):
    version_key, version = "acme_version", "1"
    sections = (version_key, *Hot20210416.sections[1:])


class Shout(Function):
    """The text in capitals."""

    versions = ("acme_version.*", "heat_template_version.2021-*")

    def apply(self, text: str, /) -> str:
        return text.upper()


class Greeting(ResourceType):
    properties = {"name": String("Whom to greet.", required=True)}
    attributes = {"text": Attribute("The greeting.")}

    def create(self, step):
        return Done(step.physical_name, {"text": "hello " + step.properties["name"]})


def even(value):
    if value % 2:
        raise ValueError("it is odd")
'''


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    source, target = tmp_path_factory.mktemp("acme"), tmp_path_factory.mktemp("site")
    (source / "pyproject.toml").write_text(PROJECT)
    (source / "acme.py").write_text(MODULE)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation", "--no-deps"]
    subprocess.run([*pip, "--target", target, source], check=True)
    return target


@pytest.fixture
def run(installed):
    def command(*arguments):
        environment = os.environ | {"PYTHONPATH": str(installed)}
        return subprocess.run([*COMMAND, *arguments], env=environment, capture_output=True, text=True)

    return command


def test_a_version_a_function_a_type_and_a_constraint(run, write):
    text = """
acme_version: 1
parameters: {n: {type: number, constraints: [{custom_constraint: acme.even}]}}
resources: {g: {type: Acme::Greeting, properties: {name: you}}}
outputs: {o: {value: {shout: {get_attr: [g, text]}}}}
"""
    assert "it is odd" in run("stack", "create", "s", "-t", write("t.yaml", text), "--parameter", "n=1").stderr
    assert run("stack", "create", "s", "-t", "t.yaml", "--parameter", "n=2").returncode == 0
    assert run("stack", "output", "show", "s", "o", "-f", "value", "-c", "output_value").stdout == "HELLO YOU\n"


def test_a_function_joins_only_the_versions_that_it_names(run, write):
    body = "outputs: {o: {value: {shout: a}}}"
    assert "value: A" in run("resolve", write("new.yaml", hot(body))).stdout
    assert "shout: a" in run("resolve", write("old.yaml", hot(body, "rocky"))).stdout


def test_a_plug_in_that_fails_to_load_is_named_with_its_error(run, write):
    body = "resources: {a: {type: Acme::Broken}, b: {type: Acme::NoType}}\noutputs: {o: {value: {whisper: a}}}"
    result = run("validate", write("a.yaml", hot(body)), write("b.yaml", hot("", "broken")), write("c.yaml", hot("")))
    assert (result.returncode, result.stdout) == (1, "c.yaml: valid\n")
    for words in (
        '"Acme::Broken" of heat_like.resource_types failed to load: acme_gone:Type: ModuleNotFoundError',
        '"Acme::NoType" of heat_like.resource_types failed to load: it is not a subclass',
        '"whisper" of heat_like.functions failed to load: acme:missing: AttributeError',
        '"heat_template_version.broken" of heat_like.templates failed to load',
    ):
        assert words in result.stderr
    listed = run("template", "version", "list")
    assert ("acme_version.1" in listed.stdout, "acme_gone" in listed.stderr) == (True, True)


def test_a_provider_and_an_exporter(run, write):
    write("mappings/types.yaml", "{title: Acme, types: {Box: {arguments: [name], attributes: [text]}}}")
    steps = "{box: {type: Box, arguments: {name: $name}}}"
    values = "{id: $box.id, private_ip: $box.text, public_ip: null}"
    write(
        "mappings/normative.yaml",
        f"{{compute: {{}}, server: {{steps: {steps}, values: {values}}}}}",
    )
    resources = "{main: {type: 'Acme::Greeting', properties: {name: $name}}}"
    write(
        "mappings/engine.yaml",
        f"types: {{Box: {{resources: {resources}, attributes: {{id: $resources.main, text: $resources.main.text}}}}}}",
    )
    sections = (
        "{node_templates: {web: {type: Compute}}, outputs: {o: {value: {get_attribute: [web, private_address]}}}}"
    )
    flags = [write("t.yaml", tosca(f"topology_template: {sections}")), "--provider", "acme"]
    assert run("translate", *flags, "--cluster-name", "c", "--configuration-tool", "names").stdout == "web_box"
    assert run("stack", "create", "s", "-t", *flags).returncode == 0
    assert run("stack", "output", "show", "s", "o", "-f", "value", "-c", "output_value").stdout == "hello web\n"
