import json
import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from tests.support import REPOSITORY, hot, require, tosca

(HOOK,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
FILES = {
    "top.yaml": hot("resources: {a: {type: parts/child.yaml, properties: {given: b}}}"),
    "parts/child.yaml": hot("parameters: {given: {type: string}}"),
    "types.yaml": "resource_registry: {My::Disk: a.yaml, Our::*: OS::Heat::*, resources: {a: {One::Off: a.yaml}}}",
    "service.yaml": tosca("""
        imports: [lib/base.yaml, lib/all.yaml]
        topology_template: {node_templates: {a: {type: App}}}
    """),
    "lib/base.yaml": tosca("node_types: {Base: {derived_from: Root}}"),
    "lib/all.yaml": tosca("imports: [app.yaml]"),
    "lib/app.yaml": tosca("node_types: {App: {derived_from: Base}}"),
}


@pytest.fixture
def commit(cli, write):
    """What the hook says of one file that changes in a repository."""
    require(shutil.which("git"), "needs git")
    for name, text in FILES.items():
        write(name, text)
    subprocess.run("git init -q && git add .", shell=True, check=True)

    def run(name, text, *flags):
        assert re.search(HOOK["files"], write(name, text))
        report = json.loads(cli(*shlex.split(HOOK["entry"])[1:], "-f", "json", *flags, name).out)
        return report["files"][0]["status"], *(finding["rule"] for finding in report["findings"])

    return run


SKIPPED, VALID, MALFORMED = ("skipped",), ("valid",), ("invalid", "malformed-file")
CHANGES = {
    "a playbook": ("play.yml", "- hosts: all", SKIPPED),
    "an empty file": ("empty.yaml", "", SKIPPED),
    "bytes": ("data.json", b"\xff\xfe\xfd", SKIPPED),
    "JSON with comments": ("tsconfig.json", '{// no\n"a": 1,}', SKIPPED),
    "another tool's parameters": ("pipeline.yml", "parameters: [a]", SKIPPED),
    "a template inside a manifest": ("map.yaml", "data:\n  t: |\n    heat_template_version: rocky\n---\na: b", SKIPPED),
    "a list of resources": ("appspec.yaml", "Resources:\n- Service: {Type: AWS::ECS::Service}", SKIPPED),
    "a template with no version": ("t.json", '{"Resources": {"A": {"Type": "OS::Heat::None"}}}', VALID),
    "HOT that has lost its version": ("t.yaml", "resources: {a: {type: OS::Heat::None}}", MALFORMED),
    "a template in UTF-16": ("t.yaml", hot("").encode("utf-16"), VALID),
    "a template that is no YAML": ("t.yaml", hot("resources: {"), MALFORMED),
    "a template that is no JSON": ("t.template", '{"AWSTemplateFormatVersion": "2010-09-09" "a"}', MALFORMED),
    "an environment": ("env.yaml", "parameters: {a: 1}\nresource_registry: {A::B: top.yaml}", VALID),
    "a wrong environment": ("env.yaml", "parameter_defaults: {a: 1}\nresource_registy: {}", MALFORMED),
    "a type that an environment maps": ("t.yaml", hot("resources: {a: {type: My::Disk}}"), VALID),
    "a type that a glob maps": ("t.yaml", hot("resources: {a: {type: Our::Value}}"), VALID),
    "a type that one resource has mapped": ("t.yaml", hot("resources: {a: {type: One::Off}}"), VALID),
    "a type that nothing maps": ("t.yaml", hot("resources: {a: {type: My::Disc}}"), ("valid", "unknown-type")),
    "a nested template": ("parts/child.yaml", FILES["parts/child.yaml"], VALID),
    "a library that needs its importer": ("lib/app.yaml", FILES["lib/app.yaml"], VALID),
    "a wrong library": ("lib/app.yaml", FILES["lib/app.yaml"].replace("Base", "Bass"), ("invalid", "unknown-type")),
    "a library that nothing imports": ("lib/new.yaml", FILES["lib/app.yaml"], ("valid", "unknown-type")),
    "a wrong service": ("service.yaml", FILES["service.yaml"].replace("App", "Ape"), ("invalid", "unknown-type")),
}


@pytest.mark.parametrize(("name", "text", "expected"), CHANGES.values(), ids=CHANGES)
def test_a_change_of(commit, name, text, expected):
    assert commit(name, text) == expected


def test_a_file_that_the_commit_leaves_alone_is_not_blamed(commit, write):
    write("service.yaml", FILES["service.yaml"].replace("App", "Ape"))
    assert commit("lib/app.yaml", FILES["lib/app.yaml"], "--strict") == VALID
