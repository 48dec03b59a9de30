import ssl
import time
from argparse import Namespace

import pytest

from heat_like.api.fetch import check_settings, complete
from heat_like.errors import HeatLikeError
from heat_like.settings import Api, Limits, Settings
from heat_like.sources.gather import gather
from heat_like.template.problems import Report
from tests.api.hosts import api_with, hosting, write_certificate
from tests.support import hot

EMPTY = hot("")
NO_FLAGS = Namespace(environment=[], parameter=[], parameter_file=[], provider=None)
TREE = {
    "top.yaml": hot("""
        resources:
          a: {type: sub/a.yaml}
          b: {type: AWS::CloudFormation::Stack, properties: {TemplateURL: sub/b}}
          c: {type: OS::Heat::Stack, properties: {template: {get_file: sub/c.txt}}}
          d: {type: OS::Heat::Value, properties: {value: {get_file: data.yaml}}}
    """),
    "sub/a.yaml": hot("outputs: {o: {value: {get_file: '../a note'}}}"),
    "sub/b": hot("resources: {r: {type: from-b.yaml}}"),
    "sub/c.txt": hot("resources: {r: {type: from-c.yaml}}"),
    "data.yaml": hot("resources: {r: {type: only-mentioned.yaml}}"),
    "a note": "note",
    "sub/from-b.yaml": EMPTY,
    "sub/from-c.yaml": EMPTY,
    "only-mentioned.yaml": EMPTY,
}
NEEDED = sorted(set(TREE) - {"top.yaml", "only-mentioned.yaml"})


def trickle(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
    while True:
        request.wfile.write(b"x")
        time.sleep(0.01)


def pages(request):
    path, _, query = request.path[1:].replace("%20", " ").partition("?")
    if path == "trickle":
        return trickle(request)
    odd = {
        "go": (302, {"Location": query}, b""),
        "loop": (302, {"Location": "loop"}, b""),
        "binary": (200, {}, b"\xff\xff\xff"),
        "short": (200, {"Content-Length": 100}, b"abc"),
        "private.yaml": (403, {}, b""),
    }
    return (200, {}, TREE[path].encode()) if path in TREE else odd.get(path, (404, {}, b""))


@pytest.fixture
def site():
    with hosting(pages) as server:
        yield server


@pytest.fixture
def unlisted():
    with hosting(pages) as server:
        yield server


def allowing(*hosts, **limits):
    return Settings(api=Api(allowed_template_hosts=hosts, **limits))


def test_a_template_url_brings_all_that_it_names(site):
    source = complete({}, f"{site.url}/top.yaml", allowing(site.host))
    assert (source["template_name"], source["template"]) == (f"{site.url}/top.yaml", TREE["top.yaml"])
    assert source["files"] == {f"{site.url}/{name}": TREE[name] for name in NEEDED}


def test_the_engine_finds_all_that_was_fetched(site, engine):
    source = complete({}, f"{site.url}/top.yaml", allowing(site.host))
    assert engine.create(source.pop("template"), **source) == "CREATE_COMPLETE"


def test_the_command_line_gathers_the_same(write, tmp_path):
    for name, text in TREE.items():
        write(name, text)
    source = gather("top.yaml", NO_FLAGS, Limits(), Report())
    assert source["files"] == {str(tmp_path / name): TREE[name] for name in NEEDED}


@pytest.mark.parametrize(("offline", "asked"), [(True, []), (False, ["/sub/from-b.yaml"])])
def test_only_a_stack_command_fetches_a_cloudformation_template_url(site, write, offline, asked):
    write("t.yaml", hot(f"resources: {{r: {{type: A::B, properties: {{TemplateURL: '{site.url}/sub/from-b.yaml'}}}}}}"))
    gather("t.yaml", NO_FLAGS, Limits(), Report(offline=offline))
    assert site.asked == asked


def test_a_stack_is_made_from_urls_in_sent_files_and_environments(site, engine):
    api = api_with(engine.transport, f"[api]\nallowed_template_hosts = {site.host}")
    body = {
        "stack_name": "s",
        "template": hot("resources: {a: {type: sent.yaml}, b: {type: My::Type}}"),
        "files": {"sent.yaml": hot(f"resources: {{r: {{type: '{site.url}/sub/a.yaml'}}}}"), f"{site.url}/a note": ""},
        "environment": {
            "resource_registry": {"base_url": site.url, "My::Type": "sub/from-b.yaml", "No::Use": "x.yaml"}
        },
    }
    engine.id = api.post("/v1/demo/stacks", json=body).json["stack"]["id"]
    assert (engine.wait(), sorted(site.asked)) == ("CREATE_COMPLETE", ["/sub/a.yaml", "/sub/from-b.yaml", "/x.yaml"])


def test_with_no_hosts_nothing_is_fetched(site):
    source = {"template": hot(f"resources: {{r: {{type: '{site.url}/top.yaml'}}}}")}
    assert complete(source, site.url, Settings()) is source
    with pytest.raises(HeatLikeError, match="allowed_template_hosts"):
        complete({}, site.url, Settings())
    assert site.asked == []


@pytest.mark.parametrize(
    "url",
    [
        "http://{other}/top.yaml",
        "http://localhost:{port}/top.yaml",
        "http://{listed}@{other}/top.yaml",
        "http://{other}\\@{listed}/top.yaml",
        "http://{other}#@{listed}/top.yaml",
        "http://user:password@{listed}/top.yaml",
        "http://{listed}:{port}/top.yaml",
        "http://[/top.yaml",
        "ftp://{listed}/top.yaml",
        "file://{folder}/top.yaml",
        "{folder}/top.yaml",
        "top.yaml",
    ],
)
def test_what_is_not_listed_is_not_read(site, unlisted, write, tmp_path, url):
    write("top.yaml", EMPTY)
    url = url.format(listed=site.host, port=site.server_port, other=unlisted.host, folder=tmp_path)
    settings = allowing(site.host)
    with pytest.raises(HeatLikeError, match="allowed_template_hosts"):
        complete({}, url, settings)
    template = hot(f"resources: {{r: {{type: '{url}', metadata: {{get_file: '{url}'}}}}}}")
    assert complete({"template": template}, None, settings)["files"] == {}
    assert site.asked + unlisted.asked == []


def test_a_host_without_a_port_stands_for_the_usual_ones_only(site):
    with pytest.raises(HeatLikeError, match="allowed_template_hosts"):
        complete({}, f"{site.url}/top.yaml", allowing("127.0.0.1"))


def test_a_redirect_is_checked_again_and_no_proxy_is_used(site, unlisted, monkeypatch, tmp_path):
    monkeypatch.setenv("http_proxy", unlisted.url)
    monkeypatch.setenv("no_proxy", "")
    assert complete({}, f"{site.url}/go?/sub/from-b.yaml", allowing(site.host))["template"] == EMPTY
    for target in (f"{unlisted.url}/top.yaml", f"//{unlisted.host}/top.yaml", f"file://{tmp_path}/top.yaml"):
        with pytest.raises(HeatLikeError, match="redirects to what is not"):
            complete({}, f"{site.url}/go?{target}", allowing(site.host))
    assert unlisted.asked == []


def test_https_needs_a_trusted_certificate_and_stays_https(site, monkeypatch):
    write_certificate()
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain("tls.crt", "tls.key")
    with hosting(pages, context) as secure:
        settings = allowing(secure.host, site.host)
        with pytest.raises(HeatLikeError, match="certificate verify failed"):
            complete({}, f"{secure.url}/sub/from-b.yaml", settings)
        monkeypatch.setenv("SSL_CERT_FILE", "tls.crt")
        assert complete({}, f"{secure.url}/sub/from-b.yaml", settings)["template"] == EMPTY
        with pytest.raises(HeatLikeError, match="from https to http"):
            complete({}, f"{secure.url}/go?{site.url}/top.yaml", settings)


@pytest.mark.parametrize(
    ("path", "limits", "words"),
    [
        ("gone", {}, "answered 404"),
        ("private.yaml", {}, "answered 403"),
        ("loop", {}, "redirects more than 5 times"),
        ("binary", {}, "not text"),
        ("short", {}, "the answer is broken"),
        ("top.yaml", {"max_fetches": 3}, "max_fetches"),
        ("top.yaml", {"max_fetched_size": 400}, "max_fetched_size"),
        ("trickle", {"max_fetch_time": 0.2}, "max_fetch_time"),
    ],
)
def test_a_failed_fetch_says_why(site, path, limits, words):
    with pytest.raises(HeatLikeError, match=words):
        complete({}, f"{site.url}/{path}", allowing(site.host, **limits))


@pytest.mark.parametrize("entry", ["https://a.example", "a.example/path", "*.example", "a.example:x", "u@a.example"])
def test_a_bad_entry_in_the_list_of_hosts_stops_the_start(entry):
    with pytest.raises(HeatLikeError, match="is not HOST or HOST:PORT"):
        check_settings(allowing(entry))
