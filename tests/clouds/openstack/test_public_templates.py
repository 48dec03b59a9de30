"""Templates of the heat-templates project, unchanged."""

import json

import pytest
import requests

from heat_like.resources.openstack import api as apis
from tests.support import SHARED, require, serving, wait_for

TEMPLATES = SHARED / "corpora/heat-templates/hot"


@pytest.fixture
def cloud(openstack_cloud):
    """With the key pair and the network `private` that the templates expect. It must end as it began."""
    require(TEMPLATES.is_dir(), f"needs the corpora in {SHARED}")
    api = openstack_cloud.api
    api.create(apis.KEY_PAIRS, {"name": "key"})
    network = api.create(apis.NETWORKS, {"name": "private"})
    api.create(apis.SUBNETS, {"network_id": network["id"], "cidr": "10.7.0.0/24", "ip_version": 4})
    before = openstack_cloud.listing()
    yield openstack_cloud
    assert openstack_cloud.listing() == before
    api.delete(apis.NETWORKS, network["id"])
    api.delete(apis.KEY_PAIRS, "key")


def create(cli, template, *flags, **parameters):
    parameters |= {"key_name": "key", "image": "test-image", "flavor": "m1.tiny"}
    given = [f"--parameter={name}={value}" for name, value in parameters.items()]
    succeed(cli, "stack", "create", "s", "-t", TEMPLATES / template, "--wait", *flags, *given)


def succeed(cli, *arguments):
    result = cli(*arguments)
    assert result.status == 0, result.err
    return result.out


def outputs(cli, *flags):
    shown = json.loads(succeed(cli, "stack", "output", "show", "s", "--all", "-f", "json", *flags))
    return {key: output["output_value"] for key, output in shown.items()}


def test_servers_in_a_new_network(cloud, cli):
    pool = {"private_net_pool_start": "10.8.0.10", "private_net_pool_end": "10.8.0.20"}
    network = {"private_net_name": "new", "private_net_cidr": "10.8.0.0/24", "private_net_gateway": "10.8.0.1"}
    create(cli, "servers_in_new_neutron_net.yaml", public_net="public", **network, **pool)
    shown = outputs(cli)
    floating = cloud.api.list(apis.FLOATING_IPS, project_id=cloud.project_id)
    assert {(one["fixed_ip_address"], one["floating_ip_address"]) for one in floating} == {
        (shown[f"server{number}_private_ip"], shown[f"server{number}_public_ip"]) for number in (1, 2)
    }
    assert sorted((one["name"], one["status"]) for one in cloud.api.list(apis.SERVERS)) == [
        ("Server1", "ACTIVE"),
        ("Server2", "ACTIVE"),
    ]
    succeed(cli, "stack", "drift", "s", "--detailed-exitcode")
    succeed(cli, "stack", "delete", "s")


def test_a_server_with_a_volume(cloud, cli):
    create(cli, "vm_with_cinder.yaml")
    [server], [volume] = cloud.api.list(apis.SERVERS), cloud.api.list(apis.VOLUMES)
    assert [link["server_id"] for link in volume["attachments"]] == [server["id"]]
    assert outputs(cli)["instance_networks"]["private"] == [server["addresses"]["private"][0]["addr"]]
    succeed(cli, "stack", "delete", "s")


def test_a_group_of_servers_is_scaled_by_signals(cloud, cli, tmp_path):
    def addresses():
        servers = (one for one in cloud.api.list(apis.SERVERS) if one["status"] == "ACTIVE")
        return sorted(one["addresses"]["private"][0]["addr"] for one in servers)

    def is_settled_at(size):
        state = succeed(cli, "stack", "resource", "show", "s", "asg", "-f", "value", "-c", "resource_status", *server)
        return state.strip().endswith("COMPLETE") and len(list(cloud.api.list(apis.SERVERS))) == size

    with serving(tmp_path / "server") as (_, url):
        server = ["--url", url]
        create(cli, "asg_of_servers.yaml", *server)
        for hook, size in ((None, 3), ("scale_up_url", 4), ("scale_dn_url", 3)):
            if hook:
                requests.post(outputs(cli, *server)[hook], timeout=30).raise_for_status()
            wait_for(lambda size=size: is_settled_at(size), 300)
            shown = outputs(cli, *server)
            assert (shown["asg_size"], sorted(shown["server_ips"])) == (size, addresses())
        succeed(cli, "stack", "delete", "s", "--wait", *server)
