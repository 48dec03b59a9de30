"""A stack touches only its own objects, whatever happens between its look and its call."""

import json

import pytest

from heat_like.resources.kubernetes.api import Api
from tests.clouds.kubernetes.manifests import config_map, template
from tests.clouds.suite import drift_of


@pytest.fixture
def just_before(monkeypatch):
    """Runs something once, just before the next call with that method."""

    def arrange(wanted, interfere):
        call, pending = Api.call, [interfere]

        def interfered(api, method, *arguments, **query):
            if method == wanted and pending:
                pending.pop()()
            return call(api, method, *arguments, **query)

        monkeypatch.setattr(Api, "call", interfered)

    return arrange


@pytest.mark.parametrize("is_late", [False, True], ids=["there before", "made after the look"])
def test_an_object_of_that_name_is_left_alone(engine, cluster, theirs, just_before, is_late):
    made = []

    def make():
        made.append(theirs(config_map(level="theirs")))

    just_before("PATCH", make) if is_late else make()
    assert engine.create(template(it=config_map(level="ours"))) == "CREATE_FAILED"
    assert f"the ConfigMap {cluster.namespace}/it exists already, and is not this stack's" in engine.reason()
    assert engine.delete() == "DELETE_COMPLETE"
    assert [cluster.get("ConfigMap", "it")] == made


def test_another_stack_is_named(engine, cluster):
    assert engine.create(template(it=config_map()), "first") == "CREATE_COMPLETE"
    first, made = engine.id, cluster.get("ConfigMap", "it")
    assert engine.create(template(it=config_map()), "second") == "CREATE_FAILED"
    assert f"exists already: the stack {first} made it" in engine.reason()
    assert (engine.delete(), cluster.get("ConfigMap", "it")) == ("DELETE_COMPLETE", made)
    engine.id = first


@pytest.mark.parametrize(
    ("method", "is_late"),
    [
        pytest.param("PATCH", False, id="before an update"),
        pytest.param("PATCH", True, id="in an update"),
        pytest.param("DELETE", False, id="before a delete"),
        pytest.param("DELETE", True, id="in a delete"),
    ],
)
def test_a_successor_of_that_name_is_left_alone(engine, cluster, theirs, just_before, method, is_late):
    assert engine.create(template(it=config_map(level="ours"))) == "CREATE_COMPLETE"
    made = []

    def succeed():
        marks = cluster.get("ConfigMap", "it")["metadata"]["annotations"]
        cluster.delete("ConfigMap", "it")
        made.append(theirs(config_map(metadata={"annotations": marks}, level="theirs")))

    just_before(method, succeed) if is_late else succeed()
    if method == "PATCH":
        assert engine.update(template(it=config_map(level="new"))) == "UPDATE_FAILED"
        assert "/it is gone" in engine.reason()
        assert drift_of(engine)["it"]["drift_status"] == "DELETED"
        assert engine.update(options={"existing": True, "converge": True}) == "UPDATE_FAILED"
    assert engine.delete() == "DELETE_COMPLETE"
    assert [cluster.get("ConfigMap", "it")] == made


def test_an_update_does_not_make_what_has_just_gone(engine, cluster, just_before):
    assert engine.create(template(it=config_map(level="old"))) == "CREATE_COMPLETE"
    just_before("PATCH", lambda: cluster.delete("ConfigMap", "it"))
    assert engine.update(template(it=config_map(level="new"))) == "UPDATE_FAILED"
    assert cluster.get("ConfigMap", "it") is None
    assert engine.update(options={"existing": True}) == "UPDATE_COMPLETE"
    assert cluster.get("ConfigMap", "it")["data"] == {"level": "new"}


def test_a_create_whose_answer_is_lost_is_found(engine, cluster, monkeypatch):
    from urllib3.exceptions import ProtocolError

    call, made = Api.call, []

    def unanswered(api, method, *arguments, **query):
        answer = call(api, method, *arguments, **query)
        if method == "PATCH":
            made.append(answer["metadata"]["uid"])
            raise ProtocolError("Connection aborted.")
        return answer

    monkeypatch.setattr(Api, "call", unanswered)
    assert engine.create(template({"uid": ["it", "uid"]}, it=config_map(None))) == "CREATE_COMPLETE"
    assert [engine.outputs()["uid"]] == made


def test_an_external_object_is_only_read(engine, cluster, theirs):
    made = theirs(config_map(level="theirs"))
    text = json.loads(template({"level": ["it", "data", "level"], "namespace": ["it", "namespace"]}))
    text["resources"]["it"] = {"type": "Kubernetes::Object", "external_id": "ConfigMap/it"}
    assert engine.create(json.dumps(text)) == "CREATE_COMPLETE"
    assert engine.outputs() == {"level": "theirs", "namespace": cluster.namespace}
    assert (engine.delete(), cluster.get("ConfigMap", "it")) == ("DELETE_COMPLETE", made)


def test_an_object_is_adopted_by_its_name(engine, cluster, theirs):
    uid = theirs(config_map(level="old"))["metadata"]["uid"]
    resource = {"type": "Kubernetes::Object", "resource_id": "ConfigMap/it", "action": "CREATE", "status": "COMPLETE"}
    source = {"template": template(it=config_map(level="old"))}
    engine.id = engine.client.adopt_stack("stack", {"resources": {"it": resource}}, source)["id"]
    assert engine.wait() == "ADOPT_COMPLETE", engine.reason()
    assert engine.update(template(it=config_map(level="new"))) == "UPDATE_COMPLETE"
    assert engine.ids() == {"it": f"ConfigMap/{cluster.namespace}/it@{uid}"}
    assert cluster.get("ConfigMap", "it")["data"] == {"level": "new"}
    assert (engine.delete(), cluster.get("ConfigMap", "it")) == ("DELETE_COMPLETE", None)
