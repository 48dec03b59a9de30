"""Small servers on loopback that stand for Keystone and for a site with templates, and the files that logins need."""

import base64
import datetime
import ipaddress
import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import bcrypt
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from falcon import testing

from heat_like.api.app import make_app
from heat_like.config import read_settings

IMPLIED = {"admin": ["admin", "member", "reader"], "member": ["member", "reader"]}


@contextmanager
def hosting(answer, tls=None):
    """`answer` takes the handler, and gives the status, headers and body, or None if it has written them itself."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.asked.append(self.path)
            with suppress(OSError):
                if reply := answer(self):
                    status, headers, body = reply
                    self.send_response(status)
                    for name, value in {"Content-Length": len(body), **headers}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.asked, server.host = [], f"127.0.0.1:{server.server_port}"
        server.url = f"{'https' if tls else 'http'}://{server.host}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def keystone(request):
    """A token is `ROLE.PROJECT`, and then perhaps `.expired`, `.lesser` (no admin project) or `.listing` (access rule).

    The project `system` stands for that scope.
    """
    url = f"{request.server.url}/v3"
    if not request.path.startswith("/v3/auth/tokens"):
        version = {"id": "v3.14", "status": "stable", "links": [{"rel": "self", "href": url}]}
        return 200, {}, json.dumps({"version": version}).encode()
    token = "admin.service" if request.command == "POST" else request.headers["X-Subject-Token"]
    if token == "break":
        return 500, {}, b"{}"
    if not re.fullmatch(r"[a-z_]+(\.[a-z]+)+", token):
        return 404, {}, b"{}"
    role, project, *traits = token.split(".")
    domain, endpoints = {"id": "default", "name": "Default"}, [{"id": "e", "interface": "internal", "url": url}]
    data = {
        "methods": ["password"],
        "expires_at": f"{2001 if 'expired' in traits else 2999}-01-01T00:00:00Z",
        "user": {"id": f"id-of-{role}", "name": f"a-{role}", "domain": domain},
        "roles": [{"id": name, "name": name} for name in IMPLIED.get(role, [role])],
        "catalog": [{"id": kind, "type": kind, "endpoints": endpoints} for kind in ("identity", "orchestration")],
        "is_admin_project": "lesser" not in traits,
    }
    if project == "system":
        data["system"] = {"all": True}
    else:
        data["project"] = {"id": project, "name": project, "domain": domain}
    if "listing" in traits:
        rule = {"service": "orchestration", "method": "GET", "path": "/v1/*/stacks"}
        data["application_credential"] = {"id": "c", "name": "c", "restricted": True, "access_rules": [rule]}
    return 200, {"X-Subject-Token": token}, json.dumps({"token": data}).encode()


def keystone_config(url):
    return f"""
[DEFAULT]
auth_strategy = keystone
[keystone_authtoken]
www_authenticate_uri = {url}/v3
auth_url = {url}/v3
auth_type = password
username = heat
password = secret
project_name = service
user_domain_id = default
project_domain_id = default
http_request_max_retries = 0
"""


def basic_config(*users, grants=""):
    """Each user's password is the name and `-secret`."""
    Path("htpasswd").write_text("".join(htpasswd_line(user, f"{user}-secret") for user in users))
    return f"[DEFAULT]\nauth_strategy = http_basic\n[http_basic]\nhtpasswd_file = htpasswd\ngrants = {grants}\n"


def htpasswd_line(user, password):
    """With the prefix that htpasswd -B writes."""
    return f"{user}:{bcrypt.hashpw(password.encode()[:72], bcrypt.gensalt(4)).decode().replace('$2b$', '$2y$')}\n"


def basic(user, password=None):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password or f'{user}-secret'}".encode()).decode()}


def api_with(transport, config):
    Path("api.conf").write_text(config)
    app = make_app(transport, read_settings(["api.conf"]), ["api.conf"])
    return testing.TestClient(app, headers={"Host": "127.0.0.1:8004"})


def write_certificate(name="tls", passphrase=None):
    """NAME.crt and NAME.key, for 127.0.0.1."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = builder.add_extension(names, False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    sealing = serialization.BestAvailableEncryption(passphrase) if passphrase else serialization.NoEncryption()
    Path(f"{name}.crt").write_bytes(certificate.public_bytes(pem))
    Path(f"{name}.key").write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, sealing))
