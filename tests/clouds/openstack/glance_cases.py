"""The test cloud's Glance downloads nothing, so a shim in front of it turns each download into an upload."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import requests
import yaml

from heat_like.resources.openstack.api import IMAGE, IMAGES
from tests.clouds.contract import Case

LOCATION = "https://images.invalid/disk.img"
PATCH = {"Content-Type": "application/openstack-images-v2.1-json-patch"}


@contextmanager
def shimmed(cloud, monkeypatch, service, intercept):
    """Stacks reach the service through a proxy on loopback.

    `intercept(method, path, body)` sees each request. It may change the JSON body, or give a status and an answer.
    """
    real = urlsplit(cloud.connection.endpoint_for(service.replace("_", "-")))

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            if answer := intercept(self.command, self.path, body):
                status, content = answer[0], json.dumps(answer[1]).encode()
            else:
                headers = {name: value for name, value in self.headers.items() if name != "Content-Length"}
                url = f"http://{real.netloc}{self.path}"
                response = requests.request(self.command, url, json=body, headers=headers, timeout=60)
                status, content = response.status_code, response.content
            self.send_response(status)
            self.send_header("Content-Type", "application/json" if content[:1] == b"{" else "text/plain")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        endpoint = {f"{service}_endpoint_override": f"http://127.0.0.1:{server.server_port}"}
        (path := Path("shimmed.yaml").resolve()).write_text(
            yaml.safe_dump({"clouds": {"own": cloud.config | endpoint}})
        )
        monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(path))
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield
        finally:
            server.shutdown()


def with_downloads(cloud, monkeypatch):
    def stage(method, path, body):
        if path.endswith("/import"):
            assert body == {"method": {"name": "web-download", "uri": LOCATION}}
            where, headers = IMAGES.path_of(path.split("/")[-2], "stage"), {"Content-Type": "application/octet-stream"}
            cloud.api.call(IMAGE, "PUT", where, data=bytes(4096), headers=headers)
            body["method"] = {"name": "glance-direct"}

    return shimmed(cloud, monkeypatch, IMAGE, stage)


def verify_image(cloud, image_id, properties):
    image = cloud.api.get(IMAGES, image_id)
    assert (image["status"], image["size"]) == ("active" if properties["active"] else "deactivated", 4096)
    assert sorted(image["tags"]) == properties["tags"]
    assert [image.get(key) for key in ("os_distro", "architecture")] == [
        properties["os_distro"],
        properties["architecture"],
    ]
    extra = {key: image[key] for key in ("a/b", "hw_rng", "kept") if key in image}
    assert extra == {key: str(value) for key, value in properties["extra_properties"].items()}
    members = cloud.api.call(IMAGE, "GET", IMAGES.path_of(image_id, "members"))["members"]
    assert [member["member_id"] for member in members] == properties["members"]


CASES = [
    Case(
        "OS::Glance::WebImage",
        {
            "name": "{unique}",
            "location": LOCATION,
            "disk_format": "raw",
            "container_format": "bare",
            "min_ram": 64,
            "tags": ["a", "b"],
            "os_distro": "debian",
            "architecture": "x86_64",
            "extra_properties": {"a/b": "c", "kept": 1},
            "visibility": "shared",
            "members": ["first"],
            "active": True,
        },
        changes={
            "tags": ["c"],
            "os_distro": "fedora",
            "architecture": None,
            "extra_properties": {"hw_rng": True, "kept": 1},
            "members": ["second"],
            "active": False,
        },
        tamper=lambda cloud, image_id: cloud.api.call(
            IMAGE, "PATCH", IMAGES.path_of(image_id), [{"op": "remove", "path": "/os_distro"}], headers=PATCH
        ),
        drifted="os_distro",
        verify=verify_image,
        setting=with_downloads,
    )
]
