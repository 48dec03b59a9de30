"""Drift, its repair, and what is shown of a Secret."""

import base64
import json

import pytest

from tests.clouds.kubernetes.differences import differences
from tests.clouds.kubernetes.manifests import claim, config_map, job, manifest, pod_spec, template, workload
from tests.clouds.suite import drift_of
from tests.support import wait_for

CONTAINER = {
    "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}},
    "ports": [{"containerPort": 80}],
    "env": [{"name": "A", "value": "1"}, {"name": "B", "value": ""}],
    "args": ["a", "b"],
    "stdin": False,
    "volumeMounts": [],
}
MAIN = "manifest.spec.template.spec.containers[0]"


def containers(*listed):
    return {"spec": {"template": {"spec": {"containers": list(listed)}}}}


def converge(engine):
    assert engine.update(options={"existing": True, "converge": True}) == "UPDATE_COMPLETE", engine.reason()
    assert differences(engine) == {}


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        pytest.param({"metadata": {"labels": {"a": "b"}}, "spec": {"minReadySeconds": 3}}, {}, id="fields of others"),
        pytest.param(containers({"name": "sidecar", "image": "s"}), {}, id="an item of others"),
        pytest.param({"spec": {"replicas": 2}}, {"manifest.spec.replicas": (0, 2)}, id="a taken field"),
        pytest.param(
            containers({"name": "sidecar", "image": "s"}, {"name": "main", "resources": {"limits": {"cpu": "2"}}}),
            {f"{MAIN}.resources.limits.cpu": (0.5, "2")},
            id="a field of a merged item",
        ),
        pytest.param(
            containers({"name": "main", "args": ["a"], "resources": None}),
            {
                f"{MAIN}.args": (["a", "b"], ["a"]),
                f"{MAIN}.resources.limits.cpu": (0.5, None),
                f"{MAIN}.resources.limits.memory": ("1024Mi", None),
            },
            id="removed fields",
        ),
        pytest.param(
            containers({"name": "main", "env": [{"name": "A", "$patch": "delete"}]}),
            {f"{MAIN}.env": (CONTAINER["env"], CONTAINER["env"][1:])},
            id="a removed item",
        ),
        pytest.param(
            containers(
                {
                    "name": "main",
                    "env": [{"name": "A", "value": None, "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
                }
            ),
            {f"{MAIN}.env[0].value": ("1", None)},
            id="a field that clashes with ours",
        ),
    ],
)
def test_drift_is_what_differs_from_the_manifest(engine, cluster, patch, expected):
    assert engine.create(template(it=workload(container=CONTAINER, replicas=0))) == "CREATE_COMPLETE"
    assert differences(engine) == {}
    cluster.patch("Deployment", "it", patch, strategy="strategic-merge")
    assert differences(engine) == expected
    converge(engine)
    assert engine.update(template(it=workload(replicas=0))) == "UPDATE_COMPLETE"
    [main] = [
        one
        for one in cluster.get("Deployment", "it")["spec"]["template"]["spec"]["containers"]
        if one["name"] == "main"
    ]
    assert main.keys() & {"env", "args", "ports"} == set(), "a repaired field must still be ours to drop"


def many_kinds(labels):
    volume = {"volumes": [{"name": "v", "emptyDir": {}}], "tolerations": [{"key": "a", "operator": "Exists"}]}
    target = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "it"}
    backend = {"service": {"name": "it", "port": {"number": 80}}}
    binding = {"roleRef": {"kind": "Role", "name": "it"}, "subjects": [{"kind": "User", "name": "a"}]}
    manifests = [
        manifest("Pod", spec=pod_spec(**CONTAINER | {"volumeMounts": [{"name": "v", "mountPath": "/v"}]}) | volume),
        job(),
        manifest("CronJob", None, "batch/v1", spec={"schedule": "@yearly", "jobTemplate": {"spec": job()["spec"]}}),
        workload(
            "StatefulSet", replicas=0, volumeClaimTemplates=[{"metadata": {"name": "v"}, "spec": claim()["spec"]}]
        ),
        manifest("Service", spec={"type": "NodePort", "ports": [{"port": 53, "protocol": "UDP"}]}),
        manifest("HorizontalPodAutoscaler", "it", "autoscaling/v2", spec={"scaleTargetRef": target, "maxReplicas": 2}),
        manifest("Ingress", "it", "networking.k8s.io/v1", spec={"defaultBackend": backend}),
        manifest(
            "NetworkPolicy", "it", "networking.k8s.io/v1", spec={"podSelector": {}, "ingress": [{}], "egress": []}
        ),
        manifest("RoleBinding", "a:b c?", "rbac.authorization.k8s.io/v1", **binding),
        manifest("LimitRange", spec={"limits": [{"type": "PersistentVolumeClaim", "max": {"storage": "2048Mi"}}]}),
        manifest("ServiceAccount", secrets=[], automountServiceAccountToken=False),
    ]
    for one in manifests:
        one["metadata"]["labels"] = labels
    return template(**{one["kind"]: {"manifest": one, "wait": False} for one in manifests})


def test_what_the_cluster_fills_in_is_no_drift_and_hinders_no_update(engine, cluster):
    assert engine.create(many_kinds({"a": "1"})) == "CREATE_COMPLETE", engine.reason()
    assert drift_of(engine) == {}
    assert engine.update(many_kinds({"b": "2"})) == "UPDATE_COMPLETE", engine.reason()
    assert drift_of(engine) == {}
    assert [len(cluster.list(kind, label_selector="b=2,!a")) for kind in engine.ids()] == [1] * 11


def test_a_key_added_to_an_atomic_map_is_drift(engine, cluster):
    service = manifest("Service", spec={"selector": {"app": "a"}, "ports": [{"port": 80}]})
    assert engine.create(template(it=service)) == "CREATE_COMPLETE"
    cluster.patch("Service", "it", {"spec": {"selector": {"tier": "b"}}})
    assert differences(engine) == {"manifest.spec.selector.tier": (None, "b")}
    converge(engine)


def test_a_manifest_may_be_text(engine, cluster):
    text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: it, creationTimestamp: null}\ndata: {a: b}\nstatus: {}\n"
    source = template(it={"manifest": {"get_file": "it.yaml"}})
    assert engine.create(source, files={"it.yaml": text}) == "CREATE_COMPLETE", engine.reason()
    cluster.patch("ConfigMap", "it", {"data": None})
    assert differences(engine) == {"manifest.data.a": ("b", None)}
    converge(engine)


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def test_the_data_of_a_secret_is_applied_and_never_shown(engine, cluster):
    secret = manifest(
        "Secret", stringData={"password": "hunter2", "spare": "hunter3"}, data={"key": encoded("hunter4")}
    )
    outputs = {name: ["it", name] for name in ("data", "show", "metadata")}
    user = config_map("user", copy={"get_attr": ["it", "secret_data", "password"]})
    assert engine.create(template(outputs, it=secret, user=user)) == "CREATE_COMPLETE"
    assert (differences(engine), cluster.get("ConfigMap", "user")["data"]) == ({}, {"copy": "hunter2"})
    assert "hunter" not in json.dumps([event for event in engine.events() if event["resource_name"] == "user"])

    copy = {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(secret)}}
    cluster.patch("Secret", "it", {"metadata": copy, "data": {"password": encoded("hunter5"), "key": None}})
    assert differences(engine) == {"manifest.differingKeys": (None, ["key", "password"])}
    shown = json.dumps([engine.outputs(), drift_of(engine)])
    assert ("hunter" in shown, encoded("hunter") in shown) == (False, False)
    assert engine.outputs()["data"] == {"password": "******", "spare": "******"}
    converge(engine)

    assert engine.update(template(it=manifest("Secret", stringData={"password": "hunter2"}))) == "UPDATE_COMPLETE"
    assert cluster.get("Secret", "it")["data"] == {"password": encoded("hunter2")}


def test_a_policy_that_quotes_a_secret_is_masked(engine, cluster, theirs):
    from kubernetes.dynamic.exceptions import DynamicApiError

    version = "admissionregistration.k8s.io/v1"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["secrets"]}
    here = {"matchLabels": {"kubernetes.io/metadata.name": cluster.namespace}}
    spec = {
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": here},
        "validations": [{"expression": "false", "messageExpression": "'too weak: ' + object.data.password"}],
    }
    theirs(manifest("ValidatingAdmissionPolicy", cluster.unique, version, spec=spec))
    binding = {"policyName": cluster.unique, "validationActions": ["Deny"]}
    theirs(manifest("ValidatingAdmissionPolicyBinding", cluster.unique, version, spec=binding))
    secret = manifest("Secret", stringData={"password": "hunter2"})

    def is_refused():
        try:
            cluster.kind("Secret").create(secret, namespace=cluster.namespace, dry_run="All")
        except DynamicApiError:
            return True
        return False

    wait_for(is_refused)
    assert engine.create(template(it=secret)) == "CREATE_FAILED"
    assert "too weak: ****** (" in engine.reason()
    cluster.delete("ValidatingAdmissionPolicyBinding", cluster.unique)
    wait_for(lambda: not is_refused())
