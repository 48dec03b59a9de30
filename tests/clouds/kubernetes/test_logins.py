"""Users with few rights, and the service account of a Pod."""

import base64
import copy
import os
from urllib.parse import urlsplit

import pytest
import yaml

from heat_like.resources.connector import Applicant, NoLogin
from heat_like.resources.kubernetes.connector import CONNECTOR
from heat_like.settings import Settings
from tests.clouds.kubernetes import cloud
from tests.clouds.kubernetes.differences import differences
from tests.clouds.kubernetes.manifests import config_map, manifest, template, workload

RBAC = "rbac.authorization.k8s.io"


@pytest.fixture
def token(cluster, theirs):
    """Of an account that may do all that a stack needs, in its namespace alone."""
    theirs(manifest("ServiceAccount", "deployer"))
    theirs(manifest("Role", "deployer", f"{RBAC}/v1", rules=rules("get", "create", "patch", "delete")))
    binding = {
        "roleRef": {"kind": "Role", "name": "deployer"},
        "subjects": [{"kind": "ServiceAccount", "name": "deployer"}],
    }
    theirs(manifest("RoleBinding", "deployer", f"{RBAC}/v1", **binding))
    path = f"/api/v1/namespaces/{cluster.namespace}/serviceaccounts/deployer/token"
    return cluster.client.request("post", path, body={"spec": {}}).status.token


def rules(*verbs):
    return [{"apiGroups": ["", "apps"], "resources": ["configmaps", "deployments"], "verbs": list(verbs)}]


def with_token(cluster, token):
    kubeconfig = copy.deepcopy(cluster.kubeconfig)
    kubeconfig["users"][0]["user"] = {"token": token}
    return yaml.safe_dump(kubeconfig)


def test_a_user_of_one_namespace_is_enough(engine, cluster, token, write, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", write("kubeconfig", with_token(cluster, token)))
    it = workload(container={"resources": {"limits": {"cpu": 0.5}}, "stdin": False}, replicas=0)
    assert engine.create(template(it=it)) == "CREATE_COMPLETE", engine.reason()
    assert engine.update(template(it=it, other=manifest("Secret"))) == "UPDATE_FAILED"
    assert 'cannot get resource "secrets"' in engine.reason()

    cluster.patch("Role", "deployer", {"rules": rules("get", "delete")})
    sidecar = {"containers": [{"name": "sidecar", "image": "s"}]}
    cluster.patch("Deployment", "it", {"spec": {"template": {"spec": sidecar}}}, strategy="strategic-merge")
    assert differences(engine) == {}, "drift needs no more than the right to read"
    cluster.patch("Deployment", "it", {"spec": {"replicas": 1, "paused": True}})
    assert differences(engine) == {"manifest.spec.replicas": (0, 1)}
    assert engine.delete() == "DELETE_COMPLETE", engine.reason()


def test_the_service_account_of_a_pod(engine, cluster, token, write, monkeypatch):
    from kubernetes.config import incluster_config

    place = cluster.kubeconfig["clusters"][0]["cluster"]
    authority = base64.b64decode(place["certificate-authority-data"])
    write("account/namespace", cluster.namespace)
    monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", write("account/token", token))
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", write("account/ca.crt", authority))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", urlsplit(place["server"]).hostname)
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(urlsplit(place["server"]).port))
    monkeypatch.delenv("KUBECONFIG")
    assert engine.create(template(it=config_map(a="b"))) == "CREATE_COMPLETE", engine.reason()
    assert cluster.get("ConfigMap", "it")["data"] == {"a": "b"}
    assert (engine.delete(), sorted(os.listdir())) == ("DELETE_COMPLETE", ["account", "state"])


def test_a_token_that_is_refused(kubernetes_cloud, write, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", write("kubeconfig", with_token(kubernetes_cloud, "expired")))
    with pytest.raises(NoLogin, match=r'does not take the credentials of the context ".+": Unauthorized$'):
        CONNECTOR.log_in(Applicant(Settings()))


def test_the_tests_run_only_on_loopback(kubernetes_cloud, write, monkeypatch):
    kubeconfig = copy.deepcopy(kubernetes_cloud.kubeconfig)
    kubeconfig["clusters"][0]["cluster"]["server"] = "https://cluster.invalid"
    monkeypatch.setenv("KUBECONFIG", write("kubeconfig", yaml.safe_dump(kubeconfig)))
    # Were the guard to fail, there would be no client to call anything.
    monkeypatch.setattr(cloud, "KubernetesCloud", None)
    with pytest.raises(RuntimeError, match="only on loopback"), cloud.opened():
        pass
