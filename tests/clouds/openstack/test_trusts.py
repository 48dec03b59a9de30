"""A cluster behind the real Keystone, used with the stock client by ordinary members of a project."""

import json
import os
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests

from heat_like.resources.openstack import api as apis
from tests.clouds.openstack.cloud import connect, seeded
from tests.servers import Cluster, new_database
from tests.support import hot, wait_for

TEMPLATE = hot("""
    parameters:
      flavor: {type: string, default: m1.tiny, constraints: [custom_constraint: nova.flavor]}
    resources:
      net: {type: OS::Neutron::Net}
      subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.9.0.0/24}}
      group:
        type: OS::Heat::AutoScalingGroup
        depends_on: subnet
        properties:
          min_size: 1
          max_size: 2
          resource:
            type: OS::Nova::Server
            properties: {image: test-image, flavor: {get_param: flavor}, networks: [network: {get_resource: net}]}
      grow:
        type: OS::Heat::ScalingPolicy
        properties:
          {adjustment_type: change_in_capacity, scaling_adjustment: 1, auto_scaling_group_id: {get_resource: group}}
    outputs:
      grow: {value: {get_attr: [grow, signal_url]}}
""")


class Site(ExitStack):
    """The processes have no credentials but those of the service's user, which has no role in the project."""

    def __init__(self, folder):
        super().__init__()
        self.config = seeded("admin")
        self.admin, self.auth_url = connect(self.config), self.config["auth"]["auth_url"]
        self.api, self.folder, self.unique = apis.Api(self.admin), folder, uuid.uuid4().hex[:8]

    def open(self):
        self.project = self.make(apis.PROJECTS, name=f"trusting-{self.unique}")["id"]
        self.callback(self.delete_default_security_group)
        self.users = {name: self.add_member(name) for name in ("ann", "bob")}
        service_user = (
            f"[keystone_authtoken]\nauth_type = password\nauth_url = {self.auth_url}\nusername = service\n"
            "password = password\nproject_name = service\nuser_domain_id = default\nproject_domain_id = default\n"
            f"www_authenticate_uri = {self.auth_url}"
        )
        # A trust is kept for as long as workers look for the strays of a create that was killed.
        settings = "auth_strategy = keystone\ndebug = true\nstray_watch_time = 1"
        database = self.enter_context(new_database("postgresql"))
        self.cluster = self.enter_context(Cluster(self.folder, database, settings, service_user))
        synchronise = [sys.executable, "-m", "heat_like", "db", "sync", "--config-file", self.cluster.config]
        subprocess.run(synchronise, check=True, capture_output=True)
        self.processes = self.cluster.start("engine", "worker", "api --port 0")
        self.origin = self.processes[-1].name.partition("/v1")[0]
        service = self.make(apis.SERVICES, type="orchestration", name="heat-like")
        endpoint = {"service_id": service["id"], "interface": "public", "region_id": "RegionOne"}
        self.make(
            apis.Collection(apis.IDENTITY, "/endpoints", "endpoint"), url=f"{self.origin}/v1/$(project_id)s", **endpoint
        )

    def make(self, kind, **fields):
        made = self.api.create(kind, fields)
        self.callback(self.api.delete, kind, made["id"])
        return made

    def add_member(self, name):
        user = self.make(apis.USERS, name=f"{name}-{self.unique}", password="secret")["id"]
        self.admin.identity.assign_project_role_to_user(self.project, user, self.admin.identity.find_role("member"))
        return user

    def delete_default_security_group(self):
        for group in self.listed(apis.SECURITY_GROUPS):
            self.api.delete(apis.SECURITY_GROUPS, group["id"])

    def listed(self, kind):
        everyones = {"all_tenants": True} if kind is apis.SERVERS else {}
        return list(self.api.list(kind, project_id=self.project, **everyones))

    def trustors(self):
        return [trust["trustor_user_id"] for trust in self.api.list(apis.TRUSTS) if trust["project_id"] == self.project]

    def openstack(self, user, *arguments, password="secret"):
        login = {"AUTH_URL": self.auth_url, "USER_ID": self.users[user], "PASSWORD": password}
        variables = {f"OS_{name}": value for name, value in (login | {"PROJECT_ID": self.project}).items()}
        command = [Path(sys.executable).with_name("openstack"), "stack", *arguments]
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    def status(self, user="bob"):
        return self.openstack(user, "show", "s", "-f", "value", "-c", "stack_status").stdout.strip()


@pytest.fixture
def site(tmp_path, write):
    write("t.yaml", TEMPLATE)
    with Site(tmp_path) as site:
        site.open()
        yield site
        assert "Traceback" not in site.cluster.log()


def test_a_create_outlives_its_processes_and_its_token(site):
    refused = site.openstack("ann", "create", "s", "-t", "t.yaml", "--parameter", "flavor=m1.vast")
    assert 'the cloud has no flavor "m1.vast"' in refused.stderr
    assert (site.listed(apis.NETWORKS), site.trustors()) == ([], [])

    # The worker is lost first, so that the create is sure to be unfinished.
    site.processes[1].kill()
    assert site.openstack("ann", "create", "s", "-t", "t.yaml").returncode == 0
    assert "already exists" in site.openstack("ann", "create", "s", "-t", "t.yaml").stderr
    assert site.trustors() == [site.users["ann"]]
    site.processes += site.cluster.start("worker")
    wait_for(lambda: site.listed(apis.NETWORKS), 120)
    for process in site.processes:
        process.kill()
        process.wait()
    assert [server for server in site.listed(apis.SERVERS) if server["status"] == "ACTIVE"] == []
    site.api.update(apis.USERS, site.users["ann"], {"password": "another"})  # this revokes her tokens
    site.cluster.start("engine", "worker", f"api --port {site.origin.rpartition(':')[2]}")
    assert wait_for(lambda: (status := site.status()) != "CREATE_IN_PROGRESS" and status, 300) == "CREATE_COMPLETE"
    assert [server["user_id"] for server in site.listed(apis.SERVERS)] == [site.users["ann"]]
    assert len(site.listed(apis.NETWORKS)) == 1

    shown = json.loads(site.openstack("bob", "output", "show", "s", "grow", "-f", "json").stdout)
    requests.post(shown["output_value"], timeout=30).raise_for_status()
    wait_for(lambda: [server["status"] for server in site.listed(apis.SERVERS)] == ["ACTIVE"] * 2, 300)

    # Nobody works with the roles of another user, nor depends on one who has left.
    assert site.openstack("bob", "update", "s", "--existing", "--converge", "--wait").returncode == 0
    wait_for(lambda: site.trustors() == [site.users["bob"]], 120)
    site.api.delete(apis.USERS, site.users["bob"])
    assert site.openstack("ann", "delete", "s", "--yes", "--wait", password="another").returncode == 0
    assert site.listed(apis.SERVERS) + site.listed(apis.NETWORKS) == []
    wait_for(lambda: not site.trustors(), 120)
    assert "gAAAA" not in site.cluster.log(), "that is how a token begins"
    assert "10.9.0.0" not in site.cluster.log(), "any property may be hidden"
