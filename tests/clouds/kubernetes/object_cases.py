from heat_like.resources.kubernetes.addresses import Address
from tests.clouds.contract import Case


def service(port):
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": [{"port": port}]}}


def has_the_port(cloud, physical_id, properties):
    [wanted] = properties["manifest"]["spec"]["ports"]
    assert [port["port"] for port in cloud.object(physical_id)["spec"]["ports"]] == [wanted["port"]]


def unnamed(level):
    return {"apiVersion": "v1", "kind": "ConfigMap", "data": {"level": level}}


def has_the_data(cloud, physical_id, properties):
    assert cloud.object(physical_id)["data"] == properties["manifest"]["data"]


CASES = [
    Case(
        "Kubernetes::Object",
        {"manifest": service(80)},
        {"manifest": service(8080)},
        lambda cloud, physical_id: cloud.patch("Service", "web", {"spec": {"ports": [{"port": 81}]}}),
        "manifest.spec.ports",
        verify=has_the_port,
    ),
    Case(
        "Kubernetes::Object",
        {"manifest": unnamed("info")},
        {"manifest": unnamed("debug")},
        lambda cloud, physical_id: cloud.delete("ConfigMap", Address.from_id(physical_id).name),
        None,
        verify=has_the_data,
    ),
]
