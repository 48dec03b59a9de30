"""Logins, and servers that answer badly."""

import json
import socket
import ssl
import sys
from contextlib import ExitStack

import pytest

from tests.api.hosts import basic, hosting, write_certificate

NO_STACKS = (200, {}, b'{"stacks": []}')
KEYSTONE_LOGIN = {"username": "u", "password": "s3cret", "project_id": "demo", "user_domain_id": "default"}


@pytest.fixture
def host():
    """Starts a server that gives this answer, or the one that this function makes. It notes the logins that it sees."""
    with ExitStack() as servers:

        def start(answer, tls=None):
            def respond(request):
                logins.append(
                    {
                        name: request.headers[name]
                        for name in ("Authorization", "X-Auth-Token")
                        if name in request.headers
                    }
                )
                return answer(request) if callable(answer) else answer

            server, logins = servers.enter_context(hosting(respond, tls)), []
            server.logins, server.endpoint = logins, f"{server.url}/v1/demo"
            return server

        yield start


@pytest.fixture
def listing(cli, monkeypatch):
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", "clouds.yaml")

    def run(*flags, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return cli("stack", "list", *flags)

    return run


@pytest.fixture
def cloud(host):
    """Keystone, and the orchestration service of its catalog."""
    heat = host(NO_STACKS)
    catalog = [{"type": "orchestration", "endpoints": [{"interface": "public", "url": heat.endpoint}]}]
    token = {"token": {"expires_at": "2999-01-01T00:00:00Z", "project": {"id": "demo"}, "catalog": catalog}}
    return host((201, {"X-Subject-Token": "issued"}, json.dumps(token).encode())), heat


def clouds(keystone):
    auth = KEYSTONE_LOGIN | {"auth_url": f"{keystone.url}/v3"}
    return json.dumps({"clouds": {"lab": {"auth_type": "v3password", "auth": auth}}})


def the_one_line(result):
    assert (result.status, result.out, result.err.count("\n"), "s3cret" in result.err) == (1, "", 1, False)
    return result.err


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        pytest.param({}, {}, id="none by default"),
        pytest.param({"OS_USERNAME": "u", "OS_PASSWORD": "s3cret"}, {}, id="a password alone is not sent"),
        pytest.param({"OS_AUTH_TOKEN": "one\n", "OS_TOKEN": "two"}, {"X-Auth-Token": "one"}, id="a token"),
        pytest.param({"OS_TOKEN": "two", "OS_AUTH_TYPE": "none"}, {}, id="none wins"),
        pytest.param(
            {"OS_AUTH_TYPE": "http_basic", "OS_USERNAME": "zoë", "OS_PASSWORD": "€"}, basic("zoë", "€"), id="basic"
        ),
    ],
)
def test_the_login_of_a_url(host, listing, write, variables, expected):
    write(".netrc", "machine 127.0.0.1 login u password s3cret")
    server = host(NO_STACKS)
    assert (listing("--url", server.endpoint, **variables).status, server.logins) == (0, [expected])


def test_keystones_variables(cloud, listing):
    keystone, heat = cloud
    variables = {f"OS_{name.upper()}": value for name, value in KEYSTONE_LOGIN.items()}
    result = listing(
        "--url",
        heat.endpoint,
        OS_AUTH_TYPE="v3password",
        OS_AUTH_URL=f"{keystone.url}/v3",
        OS_CLOUD="other",
        **variables,
    )
    assert (result, heat.logins) == ((0, "", ""), [{"X-Auth-Token": "issued"}])


def test_only_the_flag_leads_to_a_cloud(cloud, listing, write):
    keystone, heat = cloud
    write("clouds.yaml", clouds(keystone))
    assert (listing(OS_CLOUD="lab").status, keystone.asked) == (0, [])
    for flags in (["--os-cloud="], ["--os-cloud", "lab"]):
        heat.logins.clear()
        assert (listing(*flags), heat.logins[-1]) == ((0, "", ""), {"X-Auth-Token": "issued"})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("clouds: {}", "lab was not found"),
        ("clouds:\n  lab:\n    auth: {password: s3cret: x}", "cannot use the cloud"),
        ("clouds: {lab: {auth_type: v3password, auth: {password: s3cret}}}", 'cannot use the cloud "lab"'),
    ],
)
def test_a_bad_cloud(listing, write, text, expected):
    write("clouds.yaml", text)
    assert expected in the_one_line(listing("--os-cloud", "lab"))


def test_a_cloud_needs_its_extra(listing, monkeypatch):
    monkeypatch.setitem(sys.modules, "openstack.config", None)
    assert "pip install 'heat-like[openstack]'" in the_one_line(listing("--os-cloud", "lab"))


def test_a_refusal_by_keystone(host, listing, write):
    write("clouds.yaml", clouds(host((401, {}, b""))))
    assert 'cannot log in with the cloud "lab"' in the_one_line(listing("--os-cloud", "lab"))


def test_no_login_follows_a_redirect(host, listing, write):
    other = host(NO_STACKS)
    server = host((307, {"Location": f"{other.endpoint}/stacks"}, b""))
    write("clouds.yaml", clouds(server))
    assert "cannot log in" in the_one_line(listing("--os-cloud", "lab"))
    assert "that is not followed" in the_one_line(listing("--url", server.endpoint, OS_TOKEN="s3cret"))
    assert other.asked == []


def test_a_lookup_keeps_to_the_endpoint(host, cli):
    other = host(NO_STACKS)
    lookup = (302, {"Location": f"{other.endpoint}/stacks/shop/id"}, b"")
    server = host(lambda request: (200, {}, b'{"a": "b"}') if request.path.endswith("/shop/id/files") else lookup)
    assert (cli("stack", "file", "list", "shop", "--url", server.endpoint).out, other.asked) == ("files:\n  a: b\n", [])


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ((401, {}, b"<html>"), "wants a login (401 Unauthorized)"),
        ((403, {}, b'{"error": {"type": "Forbidden", "message": "You may not."}}'), "error: You may not."),
        ((403, {}, b"<html>\n"), "is 403 Forbidden, and not JSON"),
        ((200, {}, b"\xff<html>\n"), "is 200 OK, and not JSON"),
        ((200, {}, b'{"stacks": [1]}'), 'has no list of "stacks"'),
        ((200, {}, b""), "is not a JSON object"),
        ((300, {}, b"{}"), "is 300 Multiple Choices"),
        ((500, {"X-Openstack-Request-Id": "req-1"}, b'{"error": {}}'), "knows the request as req-1"),
        ((200, {"Content-Length": 9}, b"{"), "cannot reach"),
        (None, "cannot reach"),
    ],
)
def test_a_bad_answer(host, listing, answer, expected):
    assert expected in the_one_line(listing("--url", host(answer).endpoint))


def test_a_refused_login(host, listing):
    assert "refused the login" in the_one_line(listing("--url", host((401, {}, b"")).endpoint, OS_TOKEN="s3cret"))


def test_a_refused_connection(listing):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1/demo"
        assert the_one_line(listing("--url", url)) == f"error: cannot reach {url}: Connection refused\n"


@pytest.mark.parametrize(
    "url", ["", "shop", "http://[", "http://u:s3cret@127.0.0.1/v1/demo", "http://127.0.0.1:s3cret/v1/demo"]
)
def test_a_bad_url(listing, url):
    assert "URL" in the_one_line(listing("--url", url))


def test_tls(host, listing, write):
    write_certificate()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("tls.crt", "tls.key")
    url = host(NO_STACKS, context).endpoint
    assert "its certificate is not trusted" in the_one_line(listing("--url", url))
    assert "there is no CA file" in the_one_line(listing("--url", url, "--os-cacert", "gone"))
    assert "TLS failed" in the_one_line(listing("--url", url, "--os-cacert", write("empty", "")))
    assert "TLS failed" in the_one_line(listing("--url", host(NO_STACKS).endpoint.replace("http", "https")))
    assert listing("--url", url, OS_CACERT="tls.crt").status == 0


@pytest.mark.parametrize(
    "build", [(200, {}, b'{"engine": {"revision": "unknown"}}'), (403, {}, b'{"error": {"type": "Forbidden"}}')]
)
def test_abandon_is_refused_unless_the_server_is_ours(host, cli, build):
    server = host(build)
    assert "Heat would delete" in the_one_line(cli("stack", "delete", "s", "--abandon", "r", "--url", server.endpoint))
    assert server.asked == ["/v1/demo/build_info"]
