"""The commands against `heat-like serve`."""

import inspect
import subprocess
import sys
from contextlib import closing

import pytest

from heat_like.remote.client import RestClient
from heat_like.remote.connection import Connection, Endpoint
from heat_like.rpc.client import Client
from heat_like.settings import Limits
from tests.cli.verbs import Verbs
from tests.support import hot, serving


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "empty.conf").touch()
    with serving(folder / "state", "--config-file", folder / "empty.conf") as (_, endpoint):
        yield endpoint


@pytest.fixture
def flags(url):
    return ["--url", url]


class TestOurs(Verbs):
    def test_errors_keep_their_lines(self, run, write):
        write("parts/inner.yaml", hot("parameters: {fail: {type: boolean}}\n\nresources: {r: {type: OS::Heat::Nope}}"))
        assert "parts/inner.yaml:4:23: error: " in run("stack create STACK -t shop.yaml").err

    def test_drift_and_converge(self, shop):
        assert shop.json("stack drift STACK") == []
        listed = {row["resource_name"]: row["drift_status"] for row in shop.json("stack drift STACK --all")}
        assert listed["inner/sign"] == "NOT_CHECKED"
        assert shop("stack update STACK --converge --wait").status == 0

    def test_the_provider_reaches_the_server(self, run, write):
        write("t.yaml", hot("outputs: {o: {value: {'Fn::Base64': hi}}}", "2013-05-23"))
        assert run("stack create STACK -t t.yaml --provider amazon --wait").status == 0
        assert run.json("stack output show STACK o")["output_value"] == "aGk="

    def test_delete_lists_what_it_left(self, shop):
        left = shop.json("stack delete STACK --abandon inner/sign --wait")
        assert [(row["resource_name"], row["resource_type"]) for row in left] == [
            ("inner/sign", "OS::Heat::TestResource")
        ]

    def test_without_wait_a_change_returns_at_once(self, run):
        assert run.json("stack create STACK -t shop.yaml --pre-create token")["stack_status"] == "CREATE_IN_PROGRESS"
        assert "has no meaning for a server" in run("stack continue STACK").err
        assert run.json("stack cancel STACK --wait")[0]["Stack Status"] == "ROLLBACK_COMPLETE"

    def test_a_name_cannot_climb_out_of_its_url(self, shop):
        assert (shop("stack snapshot delete STACK ..").status, shop.status()) == (1, "CREATE_COMPLETE")

    def test_the_methods_that_no_command_uses(self, shop, url):
        with closing(Connection(Endpoint(url))) as connection:
            client = RestClient(connection, Limits())
            assert client.count_stacks({"filters": {"name": [shop.name]}}) == 1
            assert list(
                client.validate_template({"template": hot("parameters: {p: {type: string}}")})["Parameters"]
            ) == ["p"]
            made = client.create_deployment({"config_id": client.create_config({"name": "c"})["id"], "server_id": "s"})
            assert client.update_deployment(made["id"], {"status": "FAILED"})["status"] == "FAILED"


def test_the_clients_have_the_same_methods():
    def methods(client):
        return {name: inspect.signature(method) for name, method in vars(client).items() if not name.startswith("_")}

    assert methods(RestClient) == {name: each for name, each in methods(Client).items() if "by_token" not in name}


def test_a_url_needs_no_store_and_no_heavy_import(url, tmp_path):
    script = "import sys; from heat_like.cli.main import main; print(main(), *sys.modules)"
    printed = subprocess.run(
        [sys.executable, "-c", script, "stack", "list", "--url", url], capture_output=True, text=True, check=True
    ).stdout
    status, *modules = printed.splitlines()[-1].split()
    assert (status, {"sqlalchemy", "oslo_messaging", "openstack", "keystoneauth1", "falcon"} & set(modules)) == (
        "0",
        set(),
    )
    assert not (tmp_path / "state").exists()
