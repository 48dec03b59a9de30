"""A project of its own on the test cloud that OS_CLIENT_CONFIG_FILE names, with a user who is an admin there."""

import json
import os
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import openstack
import yaml

from heat_like.resources.openstack import api as apis
from tests.support import require

CONFIG_FILE = os.environ.get("OS_CLIENT_CONFIG_FILE")
_OF_THE_PROJECT = (
    apis.NETWORKS,
    apis.SUBNETS,
    apis.SUBNET_POOLS,
    apis.PORTS,
    apis.ROUTERS,
    apis.FLOATING_IPS,
    apis.SECURITY_GROUPS,
    apis.SECURITY_GROUP_RULES,
)
_OF_THE_CALLER = (apis.SERVERS, apis.SERVER_GROUPS, apis.VOLUMES, apis.SNAPSHOTS)
_OF_NOBODY = (apis.FLAVORS, apis.VOLUME_TYPES, apis.PROJECTS, apis.USERS, apis.GROUPS, apis.ROLES)


class OpenStack:
    provider = "openstack"

    def __init__(self, unique, config, config_file):
        self.unique, self.config = unique, config
        self.environment = {"OS_CLIENT_CONFIG_FILE": config_file, "OS_CLOUD": "own"}
        self.connection = connect(config)
        self.api = apis.Api(self.connection)
        self.project_id = self.api.project_id

    def listing(self):
        api, found = self.api, set()
        for kind in _OF_THE_PROJECT:
            for one in api.list(kind, project_id=self.project_id):
                links = [json.dumps(route) for route in one.get("routes", ())]
                links += ["gateway"] * bool(one.get("external_gateway_info")) + ["port"] * bool(one.get("port_id"))
                found |= {(kind.noun, one["id"]), *((f"{kind.noun} link", f"{one['id']} {link}") for link in links)}
        for kind in _OF_THE_CALLER:
            for one in api.list(kind):
                found.add((kind.noun, one["id"]))
                found |= {("attachment", f"{one['id']} {link['server_id']}") for link in one.get("attachments", ())}
        found |= {("key pair", one["name"]) for one in api.list(apis.KEY_PAIRS)}
        found |= {("image", one["id"]) for one in api.list(apis.IMAGES, owner=self.project_id)}
        ours = set()
        for kind in _OF_NOBODY:
            filters = {} if kind.service == apis.IDENTITY else {"is_public": "None"}
            named = {one["id"] for one in api.list(kind, **filters) if self.unique in one["name"]}
            found, ours = found | {(kind.noun, key) for key in named}, ours | named
        for assignment in api.call(apis.IDENTITY, "GET", "/role_assignments")["role_assignments"]:
            if any(key in (link := assignment["links"]["assignment"]) for key in ours):
                found.add(("assignment", link))
        return found


def connect(config):
    return openstack.connect(load_yaml_config=False, load_envvars=False, **config)


def seeded(name):
    """The settings of the cloud `admin` or `demo`."""
    require(CONFIG_FILE, "needs a test cloud of OpenStack: see tools/check-clouds")
    config = yaml.safe_load(Path(CONFIG_FILE).read_text())["clouds"][name]
    assert urlsplit(config["auth"]["auth_url"]).hostname == "127.0.0.1", "these tests run on loopback alone"
    return config


@contextmanager
def opened():
    config, unique = seeded("admin"), f"u{uuid.uuid4().hex[:8]}"
    admin = connect(config)
    project = admin.identity.create_project(name=f"tests-{unique}")
    user = admin.identity.create_user(name=f"tests-{unique}", password=unique)
    try:
        admin.identity.assign_project_role_to_user(project, user, admin.identity.find_role("admin"))
        own = config | {"auth": config["auth"] | {"username": user.name, "password": unique, "project_name": user.name}}
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
            yaml.safe_dump({"clouds": {"own": own, "admin": config, "demo": seeded("demo")}}, file)
            file.flush()
            cloud = OpenStack(unique, own, file.name)
            # Neutron makes a project's default security group when it is first needed.
            cloud.api.delete(apis.NETWORKS, cloud.api.create(apis.NETWORKS, {})["id"])
            yield cloud
    finally:
        for group in admin.network.security_groups(project_id=project.id, name="default"):
            admin.network.delete_security_group(group)
        admin.identity.delete_user(user)
        admin.identity.delete_project(project)
