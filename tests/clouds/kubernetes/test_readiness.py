"""The controllers are real. The tests report for the Pods, which no node runs."""

import pytest

from tests.clouds.kubernetes.manifests import (
    claim,
    config_map,
    definition,
    job,
    manifest,
    pod_spec,
    template,
    workload,
)
from tests.clouds.suite import drift_of
from tests.support import wait_for

RUNNING = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


def waits_for(engine, words):
    wait_for(lambda: words in engine.waiting().get("it", ""), 60)


def report_for_next_pod(cluster, **status):
    pod = wait_for(lambda: cluster.list("Pod", field_selector="status.phase=Pending"), 60)[0]
    cluster.set_status("Pod", pod["metadata"]["name"], **status)


@pytest.mark.parametrize(
    ("it", "words", "status"),
    [
        pytest.param(workload(), "availableReplicas is 0 of 1", RUNNING, id="Deployment"),
        pytest.param(workload("StatefulSet"), "readyReplicas is 0 of 1", RUNNING, id="StatefulSet"),
        pytest.param(job(), "its Pods are 1 active, 0 succeeded, 0 failed", {"phase": "Succeeded"}, id="Job"),
        pytest.param(manifest("Pod", spec=pod_spec()), "it is Pending", RUNNING, id="Pod"),
    ],
)
def test_a_workload_waits_for_its_pod(engine, cluster, it, words, status):
    engine.start(template(it=it))
    waits_for(engine, words)
    report_for_next_pod(cluster, **status)
    assert (engine.wait(), drift_of(engine)) == ("CREATE_COMPLETE", {})


def test_a_daemon_set_is_ready_where_it_has_no_node(engine, cluster):
    assert engine.create(template({"status": ["it", "status"]}, it=workload("DaemonSet"))) == "CREATE_COMPLETE"
    assert engine.outputs()["status"]["observedGeneration"] == 1


def test_a_rollout_waits_for_the_new_pod_and_fails_at_its_deadline(engine, cluster):
    engine.start(template(it=workload()))
    report_for_next_pod(cluster, **RUNNING)
    assert engine.wait() == "CREATE_COMPLETE"
    made = engine.ids()
    assert engine.update(template(it=workload(container={"image": "b"}, progressDeadlineSeconds=1))) == "UPDATE_FAILED"
    assert "has failed: ProgressDeadlineExceeded: ReplicaSet" in engine.reason()
    assert engine.update(template(it=workload())) == "UPDATE_COMPLETE", engine.reason()
    assert engine.ids() == made


def test_a_failed_job_is_made_again(engine, cluster):
    engine.start(template(it=job()))
    report_for_next_pod(cluster, phase="Failed")
    assert engine.wait() == "CREATE_FAILED"
    assert "BackoffLimitExceeded: Job has reached the specified backoff limit" in engine.reason()
    engine.client.update_stack(engine.id, {}, {"existing": True})
    report_for_next_pod(cluster, phase="Succeeded")
    assert engine.wait() == "UPDATE_COMPLETE"


def test_a_pod_that_fails_later_is_broken(engine, cluster):
    engine.start(template(it=manifest("Pod", spec=pod_spec())))
    report_for_next_pod(cluster, **RUNNING)
    assert engine.wait() == "CREATE_COMPLETE"
    cluster.set_status("Pod", "it", phase="Failed", reason="Evicted", message="The node was low on memory.")
    assert drift_of(engine)["it"]["drift_status"] == "BROKEN"
    assert engine.act("CHECK") == "CHECK_FAILED"
    assert "it is Failed; Evicted: The node was low on memory." in engine.reason()


def test_a_quota_is_told(engine, cluster, theirs):
    theirs(manifest("ResourceQuota", spec={"hard": {"pods": 0}}))
    engine.start(template(it=workload()))
    waits_for(engine, "is forbidden: exceeded quota")


def test_a_load_balancer_offers_its_address(engine, cluster):
    service = manifest("Service", spec={"type": "LoadBalancer", "ports": [{"port": 80}]})
    address = {"get_attr": ["it", "status", "loadBalancer", "ingress", 0, "ip"]}
    engine.start(template(it=service, user=config_map("user", address=address, service={"get_resource": "it"})))
    waits_for(engine, "its load balancer has no address")
    cluster.set_status("Service", "it", loadBalancer={"ingress": [{"ip": "192.0.2.7"}]})
    assert (engine.wait(), drift_of(engine)) == ("CREATE_COMPLETE", {})
    assert cluster.get("ConfigMap", "user")["data"] == {"address": "192.0.2.7", "service": "it"}


def test_a_claim_waits_until_its_timeout(engine, cluster):
    assert engine.create(template(it={"manifest": claim(), "timeout": 1})) == "CREATE_FAILED"
    assert "is not ready after 1 s: it is Pending, not Bound" in engine.reason()


def test_a_claim_is_bound(engine, cluster):
    spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "storageClassName": cluster.unique}
    volume = manifest("PersistentVolume", cluster.unique, spec=spec | {"csi": {"driver": "none", "volumeHandle": "a"}})
    it = claim("1024Mi", storageClassName=cluster.unique, volumeName={"get_resource": "volume"})
    assert engine.create(template({"phase": ["it", "status", "phase"]}, it=it, volume=volume)) == "CREATE_COMPLETE"
    assert (engine.outputs(), drift_of(engine)) == ({"phase": "Bound"}, {})


def test_a_claim_that_needs_a_consumer_is_not_waited_for(engine, cluster):
    lazy = {"provisioner": "example.org/none", "volumeBindingMode": "WaitForFirstConsumer"}
    storage = manifest("StorageClass", cluster.unique, "storage.k8s.io/v1", **lazy)
    it = claim(storageClassName={"get_resource": "storage"})
    assert engine.create(template({"phase": ["it", "status", "phase"]}, it=it, storage=storage)) == "CREATE_COMPLETE"
    assert engine.outputs() == {"phase": "Pending"}


def test_a_custom_object_waits_for_what_it_is_told_to(engine, cluster, theirs):
    theirs(definition(group := f"{cluster.unique}.example.com", "Widget"))
    terms = {"wait_for_conditions": ["Synced"], "wait_for_fields": {"status.url": None}}
    engine.start(template(it={"manifest": manifest("Widget", version=f"{group}/v1"), **terms}))
    waits_for(engine, "it has no condition Synced")
    cluster.set_status("Widget", "it", conditions=[{"type": "Synced", "status": "True", "observedGeneration": 1}])
    waits_for(engine, "status.url is not set")
    cluster.set_status("Widget", "it", url="there")
    assert engine.wait() == "CREATE_COMPLETE"
    changed = manifest("Widget", version=f"{group}/v1", spec={"size": 2})
    engine.client.update_stack(engine.id, {"template": template(it={"manifest": changed, **terms})}, None)
    waits_for(engine, "its condition Synced is from before the last change")
    cluster.set_status("Widget", "it", conditions=[{"type": "Stalled", "status": "True", "message": "too large"}])
    assert (engine.wait(), "has failed: too large" in engine.reason()) == ("UPDATE_FAILED", True)

    second = definition(group, "Widget", plural="others")
    assert engine.update(template(kind=second)) == "UPDATE_FAILED"
    assert "is already in use" in engine.reason()
