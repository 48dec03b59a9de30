"""A namespace of the test cluster, and the cluster-wide objects whose names hold this run's word."""

import json
import os
import secrets
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from heat_like.resources.kubernetes.addresses import Address
from tests.support import require, wait_for

CLUSTER_WIDE = (
    "Namespace",
    "CustomResourceDefinition",
    "StorageClass",
    "PersistentVolume",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
)
# Events outlive their objects, and Endpoints may follow their Service a moment later.
UNLISTED = ("Event", "Endpoints")


class KubernetesCloud:
    provider = "openstack"

    def __init__(self, kubeconfig, folder):
        from kubernetes import config, dynamic

        self.unique, self.kubeconfig = f"t{secrets.token_hex(4)}", kubeconfig
        self.namespace = kubeconfig["contexts"][0]["context"]["namespace"] = self.unique
        (path := folder / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
        self.environment = {"KUBECONFIG": str(path)}
        self.client = dynamic.DynamicClient(config.new_client_from_config(str(path)), str(folder / "discovery"))

    def kind(self, kind):
        """Of those that are there from the start, or that a definition has added."""
        found = self.client.resources.search(kind=kind)
        return max((one for one in found if "/" not in one.name), key=lambda one: bool(one.preferred))

    def get(self, kind, name, namespace=None):
        from kubernetes.dynamic.exceptions import NotFoundError

        try:
            return self.kind(kind).get(name, namespace or self.namespace).to_dict()
        except NotFoundError:
            return None

    def list(self, kind, **selectors):
        return self.kind(kind).get(namespace=self.namespace, **selectors).to_dict()["items"]

    def create(self, manifest):
        return self.kind(manifest["kind"]).create(manifest, namespace=self.namespace).to_dict()

    def patch(self, kind, name, patch, part=None, strategy="merge"):
        """As a field manager of its own."""
        target = self.kind(kind).subresources[part] if part else self.kind(kind)
        options = {"content_type": f"application/{strategy}-patch+json", "field_manager": "someone-else"}
        return self.client.patch(target, patch, name, self.namespace, **options).to_dict()

    def set_status(self, kind, name, **status):
        """No node runs anything, so tests report in its place."""
        wait_for(lambda: self.get(kind, name))
        self.patch(kind, name, {"status": status}, "status")

    def delete(self, kind, name):
        self.kind(kind).delete(name, self.namespace)
        wait_for(lambda: self.get(kind, name) is None, 120)

    def object(self, physical_id):
        address = Address.from_id(physical_id)
        return self.get(address.kind, address.name, address.namespace)

    def listing(self):
        found = {(kind, one["metadata"]["uid"]) for kind, one in self.cluster_wide()}
        for root in ("/api/v1", "/apis/apps/v1", "/apis/batch/v1", "/apis/rbac.authorization.k8s.io/v1"):
            for kind in self.read(root)["resources"]:
                if kind["namespaced"] and "list" in kind["verbs"] and kind["kind"] not in UNLISTED:
                    listed = self.read(f"{root}/namespaces/{self.namespace}/{kind['name']}")["items"]
                    found |= {(kind["kind"], one["metadata"]["uid"]) for one in listed}
        return found

    def read(self, path):
        return json.loads(self.client.request("get", path, serialize=False).data)

    def cluster_wide(self):
        return [
            (kind, one) for kind in CLUSTER_WIDE for one in self.list(kind) if self.unique in one["metadata"]["name"]
        ]


def current_context_alone(path):
    whole = yaml.safe_load(Path(path).read_text())

    def only(section, name):
        return [next(entry for entry in whole[section] if entry["name"] == name)]

    context = (contexts := only("contexts", whole["current-context"]))[0]["context"]
    return whole | {
        "contexts": contexts,
        "clusters": only("clusters", context["cluster"]),
        "users": only("users", context["user"]),
    }


@contextmanager
def opened():
    require(os.environ.get("KUBECONFIG"), "needs a Kubernetes control plane on loopback, named by KUBECONFIG")
    kubeconfig = current_context_alone(os.environ["KUBECONFIG"])
    server = kubeconfig["clusters"][0]["cluster"]["server"]
    if urlsplit(server).hostname not in ("127.0.0.1", "::1", "localhost"):
        raise RuntimeError(f"these tests create and delete objects, so they run only on loopback, not at {server}")
    with tempfile.TemporaryDirectory() as folder:
        cloud = KubernetesCloud(kubeconfig, Path(folder))
        cloud.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": cloud.namespace}})
        try:
            wait_for(lambda: cloud.get("ServiceAccount", "default") and cloud.get("ConfigMap", "kube-root-ca.crt"))
            yield cloud
        finally:
            for kind, one in cloud.cluster_wide():
                cloud.delete(kind, one["metadata"]["name"])
