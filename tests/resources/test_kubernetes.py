"""What needs no cluster. tests/clouds/kubernetes has the rest."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from heat_like.resources.connector import Applicant, NoLogin, explained
from heat_like.resources.contract import Step, StepFailed, TryAgain
from heat_like.resources.installed import load_type
from heat_like.resources.kubernetes import api
from heat_like.resources.kubernetes.addresses import Address, name_to_create
from heat_like.resources.kubernetes.connector import CONNECTOR
from heat_like.resources.kubernetes.readiness import judge
from heat_like.resources.kubernetes.sessions import connect
from heat_like.settings import Settings
from heat_like.template.evaluator.evaluation import UNKNOWN
from tests.clouds.kubernetes.manifests import config_map, definition, manifest, template, workload
from tests.support import REPOSITORY

UID = "57381f1a-4280-4329-8b54-61d7280860e5"
IDENTITY = "/api/v1/namespaces/kube-system"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        pytest.param({"kind": "Pod"}, '"manifest": it needs the field apiVersion', id="no version"),
        pytest.param(manifest("Pod", version="a/b/c"), '"a/b/c" is not a version such as', id="version"),
        pytest.param(manifest("List", items=[]), "one object, not a list", id="list"),
        pytest.param(config_map("a/b"), '"a/b" is not a name', id="name with a slash"),
        pytest.param(config_map(".."), '".." is not a name', id="name that is a path"),
        pytest.param(manifest("Service", "Web"), "at most 63 lower-case letters", id="name of a Service"),
        pytest.param(config_map(metadata={"namespace": "a.b"}), '"a.b" is not a name', id="namespace"),
        pytest.param(config_map() | {"metadata": []}, "it must be a map, not a list", id="metadata"),
        pytest.param(config_map(metadata={"labels": {"v": 1.1}}), "not a number: quote it", id="label"),
        pytest.param(config_map(metadata={"labels": {"a b": "c"}}), '"a b" is not a key', id="key"),
        pytest.param(config_map(metadata={"annotations": {"heat-like/token": "a"}}), "mark a stack's", id="mark"),
        pytest.param(config_map(metadata={"uid": UID}), 'metadata.uid": the cluster sets it', id="uid"),
        pytest.param(manifest("Pod", status={"phase": "Running"}), "the cluster sets it", id="status"),
        pytest.param(config_map(port=80), 'data.port": it must be text', id="data"),
        pytest.param(manifest("Secret", data={"a": "hunter2!"}), 'data.a": it must be base64', id="base64"),
        pytest.param(definition("a.b", "C") | {"metadata": {}}, "needs the name PLURAL.GROUP", id="definition"),
        pytest.param({"manifest": "a: b\n---\nc: d"}, "at line 2: a second YAML document", id="two documents"),
        pytest.param({"manifest": config_map(), "wait": False, "timeout": 5}, "when wait is false", id="no wait"),
        pytest.param({"manifest": config_map(), "wait_for_conditions": ["a=b"]}, "is not TYPE", id="condition"),
        pytest.param({"manifest": config_map(), "wait_for_fields": {"a[0]": 1}}, "is not a path", id="field"),
    ],
)
def test_validate_refuses(errors, given, message):
    [error] = errors(template(it=given), offline=True)
    assert (message in error, "hunter2" in error) == (True, False), error


def test_validate_takes_what_only_a_running_stack_knows(errors):
    late = {"get_attr": ["first", "status"]}
    unknown = {"apiVersion": late, "kind": late, "metadata": {"name": late, "labels": late, "annotations": {"a": late}}}
    resources = {"a": unknown, "b": {"manifest": late}, "c": manifest("Secret", data=late) | {"metadata": late}}
    assert errors(template(first=manifest("ClusterRole", "system:a"), **resources), offline=True) == []


def test_the_example_validates_without_the_client():
    code = "import sys; sys.modules['kubernetes'] = None; from heat_like.cli.main import main; sys.exit(main())"
    example = REPOSITORY / "examples/kubernetes.yaml"
    validation, creation = (
        subprocess.run([sys.executable, "-c", code, *arguments, example], capture_output=True, text=True)
        for arguments in (["validate", "--strict"], ["stack", "create", "s", "-t"])
    )
    assert validation.returncode == 0, validation.stderr
    assert creation.stderr == "error: Kubernetes needs kubernetes: pip install 'heat-like[kubernetes]'\n"


@pytest.mark.parametrize(
    ("old", "new", "is_replaced", "is_deleted_first"),
    [
        pytest.param(config_map(a="1"), config_map(a="2"), False, True, id="data"),
        pytest.param(manifest("A", version="a.b/v1"), manifest("A", version="a.b/v2"), False, True, id="version"),
        pytest.param(manifest("A", version="a.b/v1"), manifest("A", version="a.c/v1"), True, False, id="group"),
        pytest.param(config_map(None), config_map(None, {"generateName": "a-"}), True, False, id="prefix"),
        pytest.param(config_map(None), config_map(None), False, False, id="no name"),
        pytest.param(config_map(), config_map(UNKNOWN), True, False, id="unknown name"),
        pytest.param(config_map(), UNKNOWN, True, False, id="unknown manifest"),
    ],
)
def test_what_replaces(old, new, is_replaced, is_deleted_first):
    kind, sides = load_type("Kubernetes::Object"), ({"manifest": old}, {"manifest": new})
    assert (bool(kind.replacing_properties(*sides)), kind.must_delete_first(*sides)) == (is_replaced, is_deleted_first)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        pytest.param(config_map(metadata={"namespace": "a"}), ["a"], id="its namespace"),
        pytest.param(config_map(), ["a", "b"], id="the default may be any"),
        pytest.param(manifest("A", version="x.y/v1", metadata={"namespace": "c"}), ["A"], id="its definition"),
        pytest.param(json.dumps(config_map(metadata={"namespace": "b"})), ["b"], id="text"),
        pytest.param(manifest("Namespace", "c"), [], id="a namespace"),
    ],
)
def test_what_an_object_waits_for(written, expected):
    kind = load_type("Kubernetes::Object")
    others = {name: manifest("Namespace", name) for name in "ab"} | {name: definition("x.y", name) for name in "AB"}
    awaited = set(kind.awaits({"manifest": written}))
    assert [name for name, other in others.items() if awaited & set(kind.offers({"manifest": other}))] == expected


@pytest.mark.parametrize(
    "address",
    [
        Address("apps", "Deployment", "shop", "web.v1", UID),
        Address("", "Namespace", "", "shop", UID),
        Address("rbac.authorization.k8s.io", "ClusterRole", "", "system:a@b"),
    ],
    ids=str,
)
def test_an_id_gives_its_address_back(address):
    assert Address.from_id(address.id) == address


@pytest.mark.parametrize("text", [UID, "Pod/a/b/c", "Pod/a/..", ""])
def test_what_is_no_id(text):
    with pytest.raises(StepFailed, match="is no id of an object"):
        Address.from_id(text)


@pytest.mark.parametrize(
    ("physical_name", "metadata", "stem"),
    [
        ("My_Shop-Web-0123456789ab", {}, "my-shop-web-"),
        ("1-2-0123456789ab", {}, "object-"),
        (f"{'a' * 99}-b-0123456789ab", {}, f"{'a' * 43}-"),
        ("s-a-0123456789ab", {"generateName": "run-"}, "run-"),
    ],
)
def test_a_generated_name_is_the_step_s_own(physical_name, metadata, stem):
    names = [name_to_create(Step("", physical_name, {"manifest": {"metadata": metadata}}, token=t)) for t in "aab"]
    assert ({name[:-8] for name in names}, names[0] == names[1] != names[2]) == ({stem}, True)


def reporting(base, **status):
    return base | {"metadata": {"generation": 2}, "status": {"observedGeneration": 2, **status}}


def condition(name, status="True", **fields):
    return {"conditions": [{"type": name, "status": status, **fields}]}


CUSTOM = manifest("A", version="a.b/v1")
ONE_READY = {"replicas": 1, "readyReplicas": 1, "availableReplicas": 1}
PULLING = {"name": "main", "state": {"waiting": {"reason": "ErrImagePull", "message": "not found"}}}
EXITED = {"name": "main", "state": {"terminated": {"exitCode": 3, "reason": "Error"}}}


@pytest.mark.parametrize(
    ("found", "why", "has_failed"),
    [
        (reporting(CUSTOM), None, False),
        (CUSTOM | {"status": "fine"}, None, False),
        (reporting(CUSTOM, conditions=["odd"]), None, False),
        (reporting(CUSTOM, observedGeneration=1), "its controller has not seen the last change", False),
        (reporting(CUSTOM, **condition("Ready", "False", reason="R")), "its condition Ready is False: R", False),
        (reporting(CUSTOM, **condition("Reconciling")), "its condition Reconciling is True", False),
        (reporting(CUSTOM, **condition("Stalled", message="no")), "no", True),
        (reporting(CUSTOM, **condition("Stalled", observedGeneration=1)), None, False),
        (workload(replicas=0), "its controller has not seen it", False),
        (reporting(workload(replicas=1, paused=True)), None, False),
        (
            reporting(workload(replicas=1), replicas=2, updatedReplicas=1, availableReplicas=1),
            "it has 1 more replicas than it should",
            False,
        ),
        (reporting(workload("StatefulSet", replicas=1), **ONE_READY), "updatedReplicas is 0 of 1", False),
        (reporting(workload("StatefulSet", replicas=1, updateStrategy={"type": "OnDelete"}), **ONE_READY), None, False),
        (
            reporting(
                workload("StatefulSet", replicas=1, updateStrategy={"rollingUpdate": {"partition": 1}}), **ONE_READY
            ),
            None,
            False,
        ),
        (
            reporting(workload("DaemonSet"), desiredNumberScheduled=3, updatedNumberScheduled=3, numberAvailable=2),
            "numberAvailable is 2 of 3",
            False,
        ),
        (
            reporting(manifest("Pod"), containerStatuses=[PULLING]),
            "it is Pending; main: ErrImagePull: not found",
            False,
        ),
        (
            reporting(manifest("Pod"), phase="Failed", containerStatuses=[EXITED]),
            "it is Failed; main exited with 3: Error",
            True,
        ),
        (reporting(manifest("PersistentVolumeClaim"), phase="Lost"), "it is Lost, not Bound", True),
        (manifest("Secret", type="kubernetes.io/service-account-token"), "data.token is not set", False),
    ],
)
def test_readiness(found, why, has_failed):
    unready = judge(found, [], {})
    assert ((unready.why, unready.has_failed) if unready else (None, False)) == (why, has_failed)


def test_conditions_and_fields_take_the_place_of_the_rule():
    found = reporting(CUSTOM, ports=[{"open": True}], **condition("Ready", "False"))
    assert judge(found, ["ready=false"], {"status.ports.0.open": "true", "status.ports": None}) is None
    assert judge(found, [], {"status.ports.1.open": True}).why == "status.ports.1.open is not true"


@pytest.fixture
def start_server():
    """A server that has only its `answers`: by path, a status and a body. None is no answer."""
    servers, ended = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.calls.append(self.path)
            if (answer := self.server.answers[self.path]) is None:
                ended.wait()
                return
            self.send_response(answer[0])
            self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write((answer[1] if isinstance(answer[1], str) else json.dumps(answer[1])).encode())

        do_PATCH = do_GET

        def log_message(self, *arguments):
            pass

    def start(uid="first"):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.url, server.calls = f"http://127.0.0.1:{server.server_port}", []
        server.answers = {IDENTITY: (200, {"metadata": {"uid": uid}}) if uid else (403, {"message": "forbidden"})}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    yield start
    ended.set()
    for server in servers:
        server.shutdown()
        server.server_close()


def kubeconfig(namespace=None, **urls):
    """A context for each server. The first is the current one."""
    contexts = [{"name": name, "context": {"cluster": name, "user": "u", "namespace": namespace}} for name in urls]
    clusters = [{"name": name, "cluster": {"server": url}} for name, url in urls.items()]
    users = [{"name": "u", "user": {"token": "hunter2"}}]
    return json.dumps({"current-context": next(iter(urls)), "contexts": contexts, "clusters": clusters, "users": users})


@pytest.fixture
def log_in(write):
    def run(text, profile="", stored=None):
        write(".kube/config", text)
        with explained("kubernetes"):
            return CONNECTOR.log_in(Applicant(Settings(), profile, stored=stored))

    return run


def test_a_stack_stays_in_its_cluster_and_its_namespace(start_server, log_in):
    home, moved, other = start_server().url, start_server().url, start_server("other").url
    login = log_in(kubeconfig("shop", a=home, b=other))
    assert (login["context"], login["cluster_id"], login["namespace"]) == ("a", "first", "shop")
    assert "hunter2" not in json.dumps(login)
    assert log_in(kubeconfig("elsewhere", b=other, a=home), stored=login) == login
    assert log_in(kubeconfig(renamed=moved), stored=login) == login | {"context": "renamed", "server": moved}
    with pytest.raises(NoLogin, match=f'cluster that was at {home}, and the context "b" leads to another'):
        log_in(kubeconfig(a=home, b=other), "b", login)
    assert connect(login).server == home
    with pytest.raises(NoLogin, match="leads to another"):
        log_in(kubeconfig(a=other), stored=login)
    with pytest.raises(NoLogin, match="leads to another"):
        connect(login)


def test_a_cluster_that_hides_its_identity_is_told_by_its_address(start_server, log_in):
    login = log_in(text := kubeconfig(a=start_server(None).url))
    assert (login["namespace"], log_in(text, stored=login)) == ("default", login)
    with pytest.raises(NoLogin, match="leads to another"):
        log_in(kubeconfig(a=start_server(None).url), stored=login)


def test_the_first_file_names_the_current_context(start_server, log_in, write, monkeypatch):
    files = [write(name, kubeconfig(**{name: start_server(name).url})) for name in "ab"]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(["missing", write("empty", ""), *files]))
    assert [log_in("", profile)["cluster_id"] for profile in ("", "b")] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "profile", "message"),
    [
        pytest.param("", "", "Kubernetes needs credentials: set KUBECONFIG, or run in a Pod", id="nothing"),
        pytest.param("", "a", 'there is no kubeconfig with the context "a"', id="no file"),
        pytest.param("contexts: []", "", "has no current context", id="no current context"),
        pytest.param(kubeconfig(a=""), "b", 'has no context "b"', id="no such context"),
        pytest.param(kubeconfig(a=""), "", "has no server", id="no server"),
        pytest.param("users: [{token: hunter2", "", "it is malformed", id="bad YAML"),
        pytest.param(kubeconfig(a="").replace('"user": {', '"usr": {'), "", "Expected key user", id="bad user"),
    ],
)
def test_no_login_is_one_line(log_in, text, profile, message):
    with pytest.raises(NoLogin, match=message) as refusal:
        log_in(text, profile)
    assert ("\n" in str(refusal.value), "hunter2" in str(refusal.value)) == (False, False)


@pytest.mark.parametrize(
    ("status", "words", "kind", "may_have_acted"),
    [
        (429, "too many requests", TryAgain, False),
        (409, "the object has been modified", TryAgain, False),
        (409, "uid mismatch: the provided object specified uid", StepFailed, None),
        (500, "etcdserver: request timed out", TryAgain, True),
        (500, "failed to create typed patch object", StepFailed, None),
        (403, 'serviceaccount "default" not found', TryAgain, False),
        (403, "exceeded quota: pods", StepFailed, None),
        (307, "moved", StepFailed, None),
    ],
)
def test_a_refusal_is_explained_and_not_retried(start_server, log_in, status, words, kind, may_have_acted):
    (server := start_server()).answers["/it"] = (status, {"message": words})
    client = connect(log_in(kubeconfig(a=server.url)))
    with pytest.raises(StepFailed) as refusal, explained("kubernetes"):
        client.call("PATCH", "/it")
    error = refusal.value
    assert (type(error), str(error), getattr(error, "may_have_acted", None)) == (kind, words, may_have_acted)
    assert (server.calls.count("/it"), getattr(error, "after", 7)) == (1, 7)


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        pytest.param(None, TryAgain, "cannot reach the API server: .*timed out", id="timeout"),
        pytest.param((502, "Bad\nGateway"), TryAgain, "HTTP 502: Bad Gateway", id="proxy"),
        pytest.param((200, "<html>"), StepFailed, "does not answer as a Kubernetes API server", id="other server"),
    ],
)
def test_what_is_no_answer_of_the_api(start_server, log_in, monkeypatch, answer, kind, words):
    (server := start_server()).answers["/it"] = answer
    client = connect(log_in(kubeconfig(a=server.url)))
    monkeypatch.setattr(api, "READ_TIMEOUT", 0.1 if answer is None else 30)
    with pytest.raises(StepFailed, match=words) as refusal, explained("kubernetes"):
        client.get("/it")
    assert type(refusal.value) is kind


def test_a_cluster_that_is_down_is_tried_again(log_in, closed_port):
    with pytest.raises(TryAgain, match=r"cannot reach the API server: .*Connection refused"):
        log_in(kubeconfig(a=f"http://127.0.0.1:{closed_port}"))
