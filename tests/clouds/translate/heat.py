"""A real Heat that logs in to the test cloud of OpenStack. It knows that cloud's types only through its catalog."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

from tests.clouds.conftest import USERS_ENVIRONMENT
from tests.clouds.openstack.cloud import connect, seeded
from tests.support import SHARED, require

SCRIPT = SHARED / "peers" / "heat.sh"
PORT = 18014
# The script's own pipeline has no login, and it waits for that one to answer.
PIPELINES = """\
[composite:heat-api]
use = egg:Paste#urlmap
/ = open
/cloud = keystone
[pipeline:open]
pipeline = {without_login}
[pipeline:keystone]
pipeline = {with_login}
"""
SETTINGS = """\
[DEFAULT]
control_exchange = heat-with-cloud
[paste_deploy]
api_paste_config = {folder}/both.ini
[keystone_authtoken]
auth_type = password
auth_url = {auth_url}
www_authenticate_uri = {auth_url}
interface = public
username = service
password = password
project_name = service
user_domain_id = default
project_domain_id = default
"""


@contextmanager
def running_heat(folder):
    """Gives its endpoint, without the project."""
    require(SCRIPT.exists(), f"needs {SCRIPT}")

    def pipeline(*middle):
        parts = ("faultwrap", *middle, "apiv1app")
        return " ".join(f"config:{folder}/api-paste.ini#{part}" for part in parts)

    pipelines = PIPELINES.format(
        without_login=pipeline("noauth", "context", "versionnegotiation"),
        with_login=pipeline("versionnegotiation", "authurl", "authtoken", "context"),
    )
    (folder / "both.ini").write_text(pipelines)
    (folder / "extra.conf").write_text(SETTINGS.format(folder=folder, auth_url=seeded("demo")["auth"]["auth_url"]))
    environment = USERS_ENVIRONMENT | {
        "PEER_DIR": str(folder),
        "PEER_VENV": os.path.join(USERS_ENVIRONMENT.get("TMPDIR", "/tmp"), "heat-peer", "venv"),
        "PEER_PORT": str(PORT),
        "PEER_WORKERS": "1",
        "PEER_DB_URL": "mysql+pymysql://root@127.0.0.1:3306/heat_with_cloud",
        "PEER_EXTRA_CONF": str(folder / "extra.conf"),
    }
    endpoint, identity = f"http://127.0.0.1:{PORT}/cloud/v1", connect(seeded("admin")).identity
    with ExitStack() as undo:
        # It offers software deployments only if it is in the catalog itself.
        for kind in ("orchestration", "cloudformation"):
            undo.callback(identity.delete_service, service := identity.create_service(type=kind, name=kind))
            own = {"url": f"{endpoint}/%(project_id)s", "region_id": "RegionOne", "interface": "public"}
            identity.create_endpoint(service_id=service.id, **own)
        undo.callback(subprocess.run, [SCRIPT, "down"], env=environment, check=True)
        subprocess.run([SCRIPT, "up"], env=environment, check=True)
        yield endpoint
