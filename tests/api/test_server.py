import contextlib
import http.client
import io
import json
import re
import socket
import ssl
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest

from heat_like.api.app import make_app
from heat_like.api.server import Server
from heat_like.cli.servers.serve import check_exposure, own_url
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import Client
from heat_like.settings import Api, Service, Settings
from tests.api.hosts import api_with, basic, basic_config, write_certificate
from tests.support import hot, serving, wait_for

ID = "req-11111111-2222-3333-4444-555555555555"
STACK = {"stack_name": "s", "template": hot("")}
POST = b"POST /v1/demo/validate HTTP/1.1\r\nHost: localhost\r\n"
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"
BODY = json.dumps(STACK).encode()


@contextlib.contextmanager
def listening(transport, **api):
    settings = Settings(api=Api(port=0, max_body_size=1000, **api))
    server = Server(settings.api, make_app(transport, settings))
    server.timeout, server.expiration_interval = 600, 0.02  # a client that held others up would hang the test
    server.prepare()
    threading.Thread(target=server.serve, daemon=True).start()
    try:
        yield server.bind_addr
    finally:
        server.stop()


def connect(address):
    return socket.create_connection(address, timeout=30)


def trusting():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations("tls.crt")
    return context


def exchange(peer, request):
    peer.sendall(request)
    with http.client.HTTPResponse(peer) as reply:
        reply.begin()
        return reply.status, reply.headers, json.loads(reply.read())


@pytest.mark.parametrize(
    ("request_", "status", "words"),
    [
        pytest.param(b"nonsense\r\n\r\n", 400, "Request-Line", id="no request line"),
        pytest.param(b"GET / HTTP/9.9\r\n\r\n", 400, "", id="unknown version"),
        pytest.param(b"GET //[ HTTP/1.1\r\n\r\n", 400, "malformed", id="bracket"),
        pytest.param(b"GET / HTTP/1.1\r\n folded\r\n\r\n", 400, "malformed", id="folded first header"),
        pytest.param(b"GET /" + b"a" * 66_000, 414, "exceeds", id="long target"),
        pytest.param(POST + b"A: " + b"a" * 66_000, 413, "exceed", id="long header"),
        pytest.param(POST + b"Content-Length: -1\r\n\r\n", 400, "whole number", id="negative length"),
        pytest.param(POST + b"Content-Length: 1500\r\n\r\n" + b" " * 1500, 400, "max_body_size", id="large"),
        pytest.param(POST + b"Content-Length: 99999999999\r\n\r\n", 400, "max_body_size", id="too large to wait for"),
        pytest.param(POST + b"Transfer-Encoding: gzip\r\n\r\n", 400, "", id="unknown encoding"),
        pytest.param(CHUNKED + b"1\r\n \r\n" * 1500 + b"0\r\n\r\n", 400, "max_body_size", id="many chunks"),
        pytest.param(CHUNKED + b"ffffffffff\r\n", 400, "max_body_size", id="large chunk"),
        pytest.param(CHUNKED + b"1" * 300, 400, "chunks", id="endless chunk size"),
        pytest.param(CHUNKED + b"-1\r\n", 400, "chunks", id="negative chunk size"),
        pytest.param(CHUNKED + b"1\r\nabc", 400, "chunks", id="chunk longer than stated"),
        pytest.param(CHUNKED[:-2] + b"Content-Length: 1\r\n\r\n", 400, "cannot have", id="two lengths"),
    ],
)
def test_a_broken_request_gets_heats_error_and_the_next_is_served(engine, request_, status, words):
    with listening(engine.transport) as address, connect(address) as first, connect(address) as second:
        code, headers, body = exchange(first, request_)
        assert (code, body["code"], headers["X-Openstack-Request-Id"][:4]) == (status, status, "req-")
        assert words in body["error"]["message"]
        assert exchange(second, b"GET /healthcheck HTTP/1.1\r\n\r\n")[0] == 200


def test_a_body_that_ends_early_is_not_acted_on(engine):
    with listening(engine.transport) as address, connect(address) as peer:
        peer.sendall(POST + b"Content-Length: 999\r\n\r\n" + BODY)
        peer.shutdown(socket.SHUT_WR)
        assert b"shorter than its stated length" in peer.makefile("rb").read()


@pytest.mark.parametrize(
    ("stream", "words"),
    [(io.BytesIO(BODY), "shorter than its stated length"), (io.RawIOBase(), "cannot be read")],
    ids=["short", "broken"],
)
def test_under_another_server_a_broken_body_gets_a_400_too(engine, stream, words):
    environ = {"wsgi.input": stream, "CONTENT_LENGTH": "999"}
    reply = api_with(engine.transport, "").post("/v1/demo/stacks", extras=environ)
    assert (reply.status_code, words in reply.json["error"]["message"]) == (400, True)


def test_a_chunked_body_is_read_to_its_end_even_if_the_route_ignores_it(engine):
    chunks = b"5;x=y\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (BODY[:5], len(BODY) - 5, BODY[5:])
    with listening(engine.transport) as address, connect(address) as peer:
        starts = (CHUNKED, CHUNKED.replace(b"validate", b"nothing"), CHUNKED)
        assert [exchange(peer, start + chunks)[0] for start in starts] == [200, 404, 200]


def test_clients_that_stall_hold_up_neither_others_nor_a_stop(engine):
    write_certificate()
    with contextlib.ExitStack() as peers, listening(engine.transport, cert_file="tls.crt", key_file="tls.key") as at:

        def secure():
            return peers.enter_context(trusting().wrap_socket(connect(at), server_hostname=at[0]))

        for _ in range(20):
            peers.enter_context(connect(at)).sendall(b"\x16\x03")
            secure().sendall(POST)
            secure().sendall(POST + b"Content-Length: 9\r\n\r\n{")
        peers.enter_context(connect(at)).sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert exchange(secure(), b"GET /healthcheck HTTP/1.1\r\n\r\n")[0] == 200


def test_serve_speaks_tls_asks_for_a_password_and_gives_guests_its_own_url(write, tmp_path):
    write_certificate()
    template = hot("""
        resources: {handle: {type: OS::Heat::WaitConditionHandle}}
        outputs: {url: {value: {get_attr: [handle, endpoint]}}}
    """)
    stack = STACK | {"template": template}
    write("c.conf", basic_config("demo") + "[api]\ncert_file = tls.crt\nkey_file = tls.key")
    with serving(tmp_path / "state", "--config-file", "c.conf", "--host", "127.0.0.1") as (_, url):

        def ask(method, target, body=None, headers=None):
            connection = http.client.HTTPSConnection(target.split("/")[2], context=trusting(), timeout=30)
            with contextlib.closing(connection):
                connection.request(method, urlsplit(target).path, body and json.dumps(body), headers or {})
                reply = connection.getresponse()
                return reply.status, reply.headers["Location"], json.loads(reply.read())

        assert re.fullmatch(r"https://127\.0\.0\.1:\d+/v1/demo", url)
        assert ask("POST", f"{url}/stacks", stack)[0] == 401
        location = ask("POST", f"{url}/stacks", stack, basic("demo"))[1]
        assert location.startswith(f"{url}/stacks/s/")
        wait_for(lambda: ask("GET", location, None, basic("demo"))[2]["stack"]["stack_status"] == "CREATE_COMPLETE")
        signal_url = ask("GET", f"{location}/outputs/url", None, basic("demo"))[2]["output"]["output_value"]
        assert signal_url.startswith(url.replace("/v1/demo", "/signal/"))
        assert ask("POST", signal_url, {"status": "SUCCESS"})[0] == 200


@pytest.mark.parametrize(
    ("api", "words"),
    [
        ({"key_file": "tls.key"}, "cert_file is not"),
        ({"cert_file": "gone.crt"}, r"cannot read gone.crt \(\[api\] cert_file\)"),
        ({"cert_file": "tls.crt", "key_file": "gone.key"}, r"cannot read gone.key \(\[api\] key_file\)"),
        ({"cert_file": "tls.crt"}, "not a certificate and its key"),
        ({"cert_file": "sealed.crt", "key_file": "tls.key"}, "key values mismatch"),
        ({"cert_file": "sealed.crt", "key_file": "sealed.key"}, "has a passphrase"),
    ],
)
def test_a_bad_certificate_stops_the_start(api, words):
    write_certificate()
    write_certificate("sealed", b"secret")
    with pytest.raises(HeatLikeError, match=words):
        Server(Api(**api), None)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "heat.example"])
def test_only_a_server_with_logins_may_leave_loopback_and_it_warns_without_tls(host, caplog):
    with pytest.raises(HeatLikeError, match="loopback alone"):
        check_exposure(Settings(api=Api(bind_host=host)))
    for api in (Api(), Api(bind_host=host, cert_file="tls.crt"), Api(bind_host=host)):
        check_exposure(Settings(Service(auth_strategy="keystone"), api=api))
    assert caplog.text.count("unencrypted") == 1


def test_the_servers_own_url_is_one_that_can_be_called():
    assert own_url(Api(bind_host="::1"), 1) == "http://[::1]:1"
    assert own_url(Api(bind_host="0.0.0.0", cert_file="c"), 1) == f"https://{socket.gethostname()}:1"


def test_without_authentication_its_libraries_are_not_loaded():
    code = """if True:
        import sys, heat_like.cli.servers.serve, heat_like.api.wsgi
        print(*{"keystonemiddleware", "oslo_policy", "bcrypt", "webob"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "\n"


def test_the_wsgi_application_starts_its_engine_after_a_fork(write, monkeypatch, tmp_path):
    monkeypatch.setenv("HEAT_LIKE_CONFIG_FILE", write("c.conf", "[DEFAULT]\nstate_dir = chosen"))
    code = f"""if True:
        import os, threading, time
        from falcon import testing
        from heat_like.api.wsgi import application
        assert threading.active_count() == 1
        if os.fork():
            os.wait()
        api = testing.TestClient(application, headers={{"Host": "localhost"}})
        print(api.post("/v1/demo/stacks", json={STACK}).status_code)
        while api.get("/v1/demo/stacks").json["stacks"][0]["stack_status"] != "CREATE_COMPLETE":
            time.sleep(0.01)
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60).split() == ["201", "409"]
    assert (tmp_path / "chosen").is_dir()


def test_with_a_transport_url_the_wsgi_application_only_calls_the_broker(write, tmp_path):
    write("heat-like.conf", "[DEFAULT]\ntransport_url = fake:/\nrpc_response_timeout = 1")
    code = """if True:
        from falcon import testing
        from heat_like.api.wsgi import application
        print(testing.simulate_get(application, "/healthcheck", host="localhost").status_code)
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "503\n"
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize(
    ("trusted", "headers", "base"),
    [
        (False, {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "a.example"}, "http://127.0.0.1:8004"),
        (True, {}, "http://127.0.0.1:8004"),
        (True, {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "a.example"}, "https://a.example"),
        (True, {"Forwarded": 'proto=https;host="a:8"', "X-Forwarded-Prefix": "/heat/"}, "https://a:8/heat"),
        (
            True,
            {"X-Forwarded-Proto": "x", "X-Forwarded-Host": "a/b", "X-Forwarded-Prefix": "@"},
            "http://127.0.0.1:8004",
        ),
    ],
)
def test_links_lead_through_a_proxy_only_if_there_is_one(engine, trusted, headers, base):
    api = api_with(engine.transport, basic_config("demo") + f"[api]\nbehind_proxy = {trusted}")
    reply = api.post("/v1/demo/stacks", json=STACK, headers=basic("demo") | headers)
    url = f"{base}/v1/demo/stacks/s/{reply.json['stack']['id']}"
    assert (reply.headers["Location"], reply.json["stack"]["links"][0]["href"]) == (url, url)


def test_the_health_check_fails_with_the_store(engine, monkeypatch):
    api = api_with(engine.transport, basic_config("demo"))
    assert api.get("/healthcheck").json == {"status": "ok"}
    monkeypatch.setattr(type(engine.node.store.backend.readers), "connect", lambda pool: 1 / 0)
    assert (api.get("/healthcheck").status_code, api.head("/healthcheck").status_code) == (503, 503)


def test_each_answer_has_an_id_that_the_log_ties_to_the_callers(engine, caplog):
    api, header = api_with(engine.transport, ""), "X-Openstack-Request-Id"
    asked = [("/v1/demo/stacks", ID), ("/v1/demo/stacks/a%0Ab", ID), ("/nothing", f"{ID} forged")]
    ids = [api.get(path, headers={header: given}).headers[header] for path, given in asked]
    assert len(set(ids)) == 3
    assert caplog.messages == [f"[{ID} {ids[1]}] GET /v1/demo/stacks/a\\nb: 404", f"[{ids[2]}] GET (no route): 404"]


def test_no_log_shows_the_token_of_a_signal_url(engine, monkeypatch, caplog, capsys):
    api = api_with(engine.transport, "")
    monkeypatch.setattr(Client, "signal_by_token", lambda *arguments: 1 / 0)
    paths = ("/signal/t0ken", "/metadata/t0ken", "/signal/t0ken/x", "/signals/t0ken")
    assert [api.post(path).json["code"] for path in paths] == [500, 405, 404, 404]
    assert "ZeroDivisionError" in caplog.text
    assert "t0ken" not in caplog.text + capsys.readouterr().err
