"""Updates, replacements, refusals and deletion."""

import pytest

from heat_like.resources.kubernetes import objects
from tests.clouds.kubernetes.manifests import config_map, definition, manifest, template, workload
from tests.clouds.suite import drift_of
from tests.support import REPOSITORY, wait_for


def test_dropped_fields_go_and_those_of_others_stay(engine, cluster):
    assert engine.create(template(it=config_map(metadata={"labels": {"a": "b"}}, x="1", y="2"))) == "CREATE_COMPLETE"
    cluster.patch("ConfigMap", "it", {"data": {"z": "theirs"}})
    marks = cluster.get("ConfigMap", "it")["metadata"]["annotations"]
    assert engine.update(template(it=config_map(x="{{ é 🙂 }}\n\x7f\x85\u2028"))) == "UPDATE_COMPLETE", engine.reason()
    found = cluster.get("ConfigMap", "it")
    assert found["data"] == {"x": "{{ é 🙂 }}\n\x7f\x85\u2028", "z": "theirs"}
    assert (found["metadata"].get("labels"), found["metadata"]["annotations"]) == (None, marks)


def test_a_new_kind_name_or_namespace_replaces(engine, cluster, theirs):
    other = theirs(manifest("Namespace", f"{cluster.unique}-other"))["metadata"]["name"]
    assert engine.create(template(it=config_map())) == "CREATE_COMPLETE"
    for changed, is_replaced in (
        (config_map(metadata={"namespace": cluster.namespace}), False),
        (config_map(), False),
        (config_map("renamed"), True),
        (manifest("Secret", "renamed"), True),
        (manifest("Secret", "renamed", metadata={"namespace": other}), True),
        (manifest("Secret", "renamed"), True),
    ):
        old = engine.ids()["it"]
        assert engine.update(template(it=changed)) == "UPDATE_COMPLETE", engine.reason()
        assert (engine.ids()["it"] != old, cluster.object(old) is None) == (is_replaced, is_replaced), changed


@pytest.mark.parametrize("name", ["it", None], ids=["named", "unnamed"])
def test_an_immutable_field_replaces_only_when_asked(engine, cluster, name):
    old, new = (config_map(name, level=level) | {"immutable": True} for level in ("old", "new"))
    assert engine.create(template(it=old)) == "CREATE_COMPLETE"
    first = engine.ids()["it"]
    for _ in range(2):
        assert engine.update(template(it=new)) == "UPDATE_FAILED"
        assert "field is immutable when `immutable` is set. To replace the object" in engine.reason()
        assert (engine.ids()["it"], cluster.object(first)["data"]) == (first, {"level": "old"})
    assert engine.update(template(it={"manifest": new, "replace_on_change": True})) == "UPDATE_COMPLETE"
    assert cluster.object(engine.ids()["it"])["data"] == {"level": "new"}


def test_a_default_that_clashes_with_a_change_goes(engine, cluster):
    assert engine.create(template(it=workload(replicas=0))) == "CREATE_COMPLETE"
    for spec, strategy in (({"strategy": {"type": "Recreate"}}, "Recreate"), ({}, "RollingUpdate")):
        assert engine.update(template(it=workload(replicas=0, **spec))) == "UPDATE_COMPLETE", engine.reason()
        assert (cluster.get("Deployment", "it")["spec"]["strategy"]["type"], drift_of(engine)) == (strategy, {})


def test_an_invalid_update_changes_nothing(engine, cluster):
    assert engine.create(template(it=manifest("Service", spec={"ports": [{"port": 80}]}))) == "CREATE_COMPLETE"
    made = cluster.get("Service", "it")
    assert engine.update(template(it=manifest("Service", spec={"ports": [{"port": 80000}]}))) == "UPDATE_FAILED"
    assert "must be between 1 and 65535" in engine.reason()
    assert cluster.get("Service", "it") == made


@pytest.mark.parametrize(
    ("refused", "words"),
    [
        pytest.param(workload(replicsa=1), ".spec.replicsa: field not declared in schema", id="misspelt field"),
        pytest.param(workload(replicas="one"), ".spec.replicas: expected numeric", id="wrong type"),
        pytest.param(workload(replicas=-1), "must be greater than or equal to 0", id="invalid"),
        pytest.param(workload(container={"resources": {"limits": {"cpu": "x"}}}), "quantities must", id="quantity"),
        pytest.param(manifest("Deployment"), "the cluster serves no kind Deployment in v1", id="unknown kind"),
        pytest.param(config_map(metadata={"namespace": "nowhere"}), 'namespaces "nowhere" not found', id="namespace"),
        pytest.param(
            manifest("Namespace", metadata={"namespace": "a"}), "remove metadata.namespace", id="cluster-wide kind"
        ),
    ],
)
def test_a_refusal_is_told_at_once(engine, cluster, monkeypatch, refused, words):
    monkeypatch.setattr(objects, "DISCOVERY_LAG", 0)
    engine.patience = 30
    assert engine.create(template(it=refused)) == "CREATE_FAILED"
    assert words in engine.reason()


def test_a_delete_waits_for_finalizers_and_dependents(engine, cluster):
    assert engine.create(template(it={"manifest": workload(), "wait": False})) == "CREATE_COMPLETE"
    pod = wait_for(lambda: cluster.list("Pod"))[0]["metadata"]["name"]
    cluster.patch("Pod", pod, {"metadata": {"finalizers": ["example.org/hold"]}})
    engine.client.delete_stack(engine.id)
    wait_for(lambda: cluster.get("Pod", pod)["metadata"].get("deletionTimestamp"))
    wait_for(lambda: "which has the finalizers foregroundDeletion" in engine.waiting().get("it", ""))
    cluster.patch("Pod", pod, {"metadata": {"finalizers": None}})
    assert engine.wait() == "DELETE_COMPLETE"
    assert [cluster.list(kind) for kind in ("Deployment", "ReplicaSet", "Pod")] == [[], [], []]


def test_an_object_follows_its_namespace_and_its_definition(engine, cluster):
    group, namespace = f"{cluster.unique}.example.org", f"{cluster.unique}-own"

    def stack(version):
        it = manifest("Gadget", version=f"{group}/{version}", metadata={"namespace": namespace}, spec={"size": 1})
        kind = definition(group, "Gadget", ("v1", "v2"))
        return template({"show": ["it", "show"]}, it=it, kind=kind, place=manifest("Namespace", namespace))

    assert engine.create(stack("v1")) == "CREATE_COMPLETE", engine.reason()
    made = engine.ids()["it"]
    assert engine.update(stack("v2")) == "UPDATE_COMPLETE", engine.reason()
    assert (engine.ids()["it"], engine.outputs()["show"]["apiVersion"]) == (made, f"{group}/v2")
    assert drift_of(engine) == {}
    assert engine.delete() == "DELETE_COMPLETE"
    events = [(event["resource_name"], event["resource_status"]) for event in engine.events()]
    for needed in ("kind", "place"):
        assert events.index((needed, "CREATE_COMPLETE")) < events.index(("it", "CREATE_IN_PROGRESS"))
        assert events.index(("it", "DELETE_COMPLETE")) < events.index((needed, "DELETE_IN_PROGRESS"))


def test_an_object_is_found_in_another_version_and_goes_with_its_definition(engine, cluster, theirs):
    kind = definition(group := f"{cluster.unique}.example.net", "Gizmo", ("v1", "v2"))
    name = theirs(kind)["metadata"]["name"]
    it = manifest("Gizmo", version=f"{group}/v2")
    assert engine.create(template({"show": ["it", "show"]}, it=it)) == "CREATE_COMPLETE", engine.reason()
    cluster.patch(kind["kind"], name, {"spec": {"versions": kind["spec"]["versions"][:1]}})
    wait_for(lambda: (engine.outputs()["show"] or {}).get("apiVersion") == f"{group}/v1")
    assert drift_of(engine) == {}
    cluster.delete(kind["kind"], name)
    assert drift_of(engine)["it"]["drift_status"] == "DELETED"


def test_the_example(cli, cluster):
    example, namespace = REPOSITORY / "examples/kubernetes.yaml", f"{cluster.unique}-shop"
    values = ["--parameter", f"namespace={namespace}", "--parameter", "replicas=0"]
    assert cli("stack", "create", "shop", "-t", example, *values).status == 0
    address = cluster.get("Service", "web", namespace)["spec"]["clusterIP"]
    assert address in cli("stack", "output", "show", "shop", "address", "-f", "value").out
    assert cli("stack", "drift", "shop", "--detailed-exitcode").status == 0
    assert cli("stack", "delete", "shop").status == 0
