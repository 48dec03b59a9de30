import textwrap

import pytest
import yaml

from tests.support import tosca

TOOLS = {"openstack": "hot", "amazon": "cloudformation", "kubernetes": "kubernetes"}


def topology(nodes, more=""):
    """`more` has the other sections of the topology."""
    body = f"node_templates:\n{textwrap.indent(textwrap.dedent(nodes), '  ')}\n{textwrap.dedent(more)}"
    return tosca("topology_template:\n" + textwrap.indent(body, "  "))


@pytest.fixture
def translate(cli, write):
    """To the provider's own format. Gives the result of the command."""

    def run(template, provider="openstack", *flags):
        tool = ("--configuration-tool", TOOLS[provider])
        return cli("translate", write("t.yaml", template), "--provider", provider, "--cluster-name", "c", *tool, *flags)

    return run


@pytest.fixture
def exported(translate):
    def run(template, provider="openstack", *flags):
        result = translate(template, provider, *flags)
        assert result.status == 0, result.err
        documents = list(yaml.safe_load_all(result.out))
        return documents if provider == "kubernetes" else documents[0]

    return run


@pytest.fixture
def resolved(cli, write):
    """The resources that the engine would make."""

    def run(template, provider="openstack", *flags):
        result = cli("resolve", write("t.yaml", template), "--provider", provider, *flags)
        assert result.status == 0, result.err
        return yaml.safe_load(result.out)["resources"]

    return run
