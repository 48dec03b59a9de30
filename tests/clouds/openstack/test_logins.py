"""Credentials, constraints and retries, which are the same for all of OpenStack's types."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import requests
import yaml

from heat_like.resources.openstack import api as apis
from heat_like.resources.openstack import sessions
from tests.support import aws, hot

NET = hot("resources: {net: {type: OS::Neutron::Net, properties: {name: only}}}")


def networks(cloud):
    return [one["name"] for one in cloud.api.list(apis.NETWORKS, project_id=cloud.project_id)]


def test_a_stack_stays_with_the_cloud_that_it_was_made_in(openstack_cloud, cli, write, monkeypatch):
    assert cli("stack", "create", "s", "-t", write("t.yaml", NET)).status == 0
    monkeypatch.setenv("OS_CLOUD", "demo")
    assert cli("stack", "delete", "s").status == 0
    assert networks(openstack_cloud) == []


def test_variables_for_another_project_delete_nothing(openstack_cloud, cli, write, monkeypatch):
    monkeypatch.delenv("OS_CLOUD")
    for name, value in openstack_cloud.config["auth"].items():
        monkeypatch.setenv(f"OS_{name.upper()}", value)
    assert cli("stack", "create", "s", "-t", write("t.yaml", NET)).status == 0
    with monkeypatch.context() as other:
        for name, value in (("USERNAME", "demo"), ("PASSWORD", "password"), ("PROJECT_NAME", "demo")):
            other.setenv(f"OS_{name}", value)
        for arguments in (["update", "s", "--converge"], ["delete", "s"]):
            result = cli("stack", *arguments)
            assert result.status == 1
            assert f"the stack is in the project {openstack_cloud.project_id}" in result.err
        other.setenv("OS_PASSWORD", "wrong")
        [line] = cli("stack", "create", "t", "-t", "t.yaml").err.splitlines()
        assert "cannot log in to OpenStack: Keystone: The request you have made requires authentication" in line
    assert networks(openstack_cloud) == ["only"]
    assert (cli("stack", "delete", "s").status, networks(openstack_cloud)) == (0, [])


def test_names_are_checked_in_every_nested_stack_before_anything_is_created(openstack_cloud, cli, write):
    inner = (
        "parameters: {f: {type: string, hidden: true, default: vast, constraints: [custom_constraint: nova.flavor]}}"
    )
    write("inner.yaml", hot(inner))
    template = """
        resources:
          net: {type: OS::Neutron::Net}
          inner: {type: inner.yaml, depends_on: net}
          port: {type: OS::Neutron::Port, depends_on: net, properties: {network: nowhere}}
    """
    result = cli("stack", "create", "s", "-t", write("t.yaml", hot(template)))
    assert 'parameter "f": the cloud has no flavor ******' in result.err
    assert 't.yaml:5:74: error: resource "port", property "network": the cloud has no network "nowhere"' in result.err
    assert (result.status, networks(openstack_cloud), cli("stack", "list", "-f", "value").out) == (1, [], "")


def test_the_zones_are_novas(openstack_cloud, cli, write):
    settings = write("zones.conf", "[cloudformation]\navailability_zones = elsewhere")
    template = write("t.yaml", aws("Outputs: {o: {Value: !GetAZs ''}}"))
    assert cli("stack", "create", "s", "-t", template, "--config-file", settings).status == 0
    assert json.loads(cli("stack", "output", "show", "s", "o", "-f", "json").out)["output_value"] == ["nova"]


class Flaky(BaseHTTPRequestHandler):
    """In front of Neutron. Each of the server's `faults` meets one POST: a status, or "lost" for its answer."""

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.faults.pop(0) if self.command == "POST" and self.server.faults else None
        if isinstance(fault, int):
            status, content = fault, json.dumps({"NeutronError": {"message": "not now"}}).encode()
        else:
            url = self.server.upstream + self.path
            reply = requests.request(self.command, url, data=body, headers=dict(self.headers), timeout=60)
            status, content = reply.status_code, reply.content
        if fault != "lost":
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture
def flaky(openstack_cloud, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Flaky) as server:
        server.faults, server.upstream = [], openstack_cloud.connection.network.get_endpoint().partition("/v2.0")[0]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        override = {"network_endpoint_override": f"http://127.0.0.1:{server.server_port}/v2.0"}
        Path("flaky.yaml").write_text(yaml.safe_dump({"clouds": {"own": openstack_cloud.config | override}}))
        monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(Path("flaky.yaml").absolute()))
        yield server
        server.shutdown()
    sessions.connect.cache_clear()


def test_refusals_are_retried_and_a_lost_answer_makes_no_second_object(openstack_cloud, flaky, engine):
    flaky.faults += [429, 409, 503, "lost"]
    assert engine.create(NET) == "CREATE_COMPLETE", engine.reason()
    assert (flaky.faults, networks(openstack_cloud)) == ([], ["only"])
    assert (engine.delete(), networks(openstack_cloud)) == ("DELETE_COMPLETE", [])


def test_a_list_is_read_to_its_last_page(cloud, engine):
    pairs = {name: {"type": "OS::Nova::KeyPair", "properties": {"name": name}} for name in "abc"}
    assert engine.create(hot(f"resources: {json.dumps(pairs)}")) == "CREATE_COMPLETE"
    for kind, filters in ((apis.KEY_PAIRS, {}), (apis.SECURITY_GROUP_RULES, {"project_id": cloud.project_id})):
        whole, paged = (list(cloud.api.list(kind, **filters, **page)) for page in ({}, {"limit": 1}))
        assert len(whole) > 1
        assert sorted(paged, key=str) == sorted(whole, key=str)
