"""Manifests and templates for the tests."""

import json


def template(outputs=None, **resources):
    """A resource is a manifest, or its properties. An output is the path of an attribute."""
    defined = {
        name: {"type": "Kubernetes::Object", "properties": given if "manifest" in given else {"manifest": given}}
        for name, given in resources.items()
    }
    shown = {name: {"value": {"get_attr": path}} for name, path in (outputs or {}).items()}
    return json.dumps({"heat_template_version": "wallaby", "resources": defined, "outputs": shown}, indent=1)


def manifest(kind, name="it", version="v1", metadata=None, **fields):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **fields}


def config_map(name="it", metadata=None, **data):
    return manifest("ConfigMap", name, metadata=metadata, data=data)


def pod_spec(**container):
    return {"containers": [{"name": "main", "image": "never-pulled", **container}]}


def workload(kind="Deployment", container=None, **spec):
    pods = {"metadata": {"labels": {"app": "it"}}, "spec": pod_spec(**(container or {}))}
    return manifest(
        kind, version="apps/v1", spec={"selector": {"matchLabels": {"app": "it"}}, "template": pods, **spec}
    )


def job(name="it", **container):
    pods = {"spec": pod_spec(**container) | {"restartPolicy": "Never"}}
    return manifest("Job", name, "batch/v1", spec={"backoffLimit": 0, "template": pods})


def claim(size="1Gi", **spec):
    wanted = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return manifest("PersistentVolumeClaim", spec=wanted | spec)


def definition(group, kind, versions=("v1",), plural=None):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    common = {"served": True, "schema": schema, "subresources": {"status": {}}}
    names = {"kind": kind, "plural": plural or f"{kind.lower()}s"}
    served = [{"name": name, "storage": name == versions[0], **common} for name in versions]
    spec = {"group": group, "scope": "Namespaced", "names": names, "versions": served}
    return manifest("CustomResourceDefinition", f"{names['plural']}.{group}", "apiextensions.k8s.io/v1", spec=spec)
