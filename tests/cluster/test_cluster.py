"""Real engines, workers and APIs on RabbitMQ and a database server."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import closing

import pytest

from heat_like.config import open_config
from heat_like.errors import HeatLikeError
from heat_like.rpc.broker import Broker
from heat_like.rpc.client import Client
from heat_like.rpc.transport import ENGINE_TOPIC
from tests.servers import BROKER_URL, SERVER_URLS, Cluster
from tests.support import hot, running, wait_for

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
PLUG_IN = '''
import threading
from heat_like.resources.contract import Done, ResourceType

everyone = threading.Barrier(300)


class Meeting(ResourceType):
    """Blocks until 300 are in their calls at once."""

    def create(self, step):
        everyone.wait(60)
        return Done(step.physical_name)
'''
CHAIN = hot("""
    parameters: {password: {type: string, hidden: true, default: hunter2}}
    resources:
      a: {type: OS::Heat::TestResource, properties: {action_wait_secs: {create: 1}, value: {get_param: password}}}
      b: {type: OS::Heat::TestResource, depends_on: a}
""")
SCALING = hot("""
    resources:
      group:
        type: OS::Heat::AutoScalingGroup
        properties: {min_size: 1, max_size: 3, resource: {type: OS::Heat::TestResource}}
      up:
        type: OS::Heat::ScalingPolicy
        properties:
          {auto_scaling_group_id: {get_resource: group}, adjustment_type: change_in_capacity, scaling_adjustment: 1}
    outputs: {url: {value: {get_attr: [up, signal_url]}}, size: {value: {get_attr: [group, current_size]}}}
""")

on_servers = pytest.mark.databases(*SERVER_URLS)


def connect(cluster):
    broker = cluster.enter_context(closing(Broker(open_config([str(cluster.config)]), BROKER_URL)))
    return Client(broker, "default")


def status(client, stack):
    return client.find_stack(stack)["stack_status"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@on_servers
def test_work_goes_on_when_processes_are_killed_frozen_or_told_to_stop(database_url, tmp_path, cli):
    with Cluster(tmp_path, database_url, "lease_time = 2") as cluster:
        killed, frozen = cluster.start("engine", "worker")
        client = connect(cluster)
        client.create_stack("s", {"template": CHAIN})
        wait_for(lambda: "delay" in str(client.show_stack("s").get("waiting")))
        killed.kill()
        frozen.send_signal(signal.SIGSTOP)
        engine, worker = cluster.start("engine", "worker")
        wait_for(lambda: status(client, "s") == "CREATE_COMPLETE")
        listed = json.loads(cli("service", "list", "--config-file", cluster.config, "-f", "json").out)
        assert {one["Engine ID"]: (one["Binary"], one["Status"]) for one in listed} == {
            killed.name: ("heat-engine", "down"),
            frozen.name: ("heat-worker", "down"),
            engine.name: ("heat-engine", "up"),
            worker.name: ("heat-worker", "up"),
        }
        client.create_stack("t", {"template": CHAIN})
        for process in (engine, worker):
            process.terminate()
        frozen.send_signal(signal.SIGCONT)
        (last,) = cluster.start("engine")
        assert (engine.wait(), worker.wait()) == (0, 0)
        wait_for(lambda: status(client, "t") == "CREATE_COMPLETE")
        assert {one["id"] for one in client.list_services() if one["status"] == "up"} == {frozen.name, last.name}
        assert [event["resource_status"] for event in client.list_events("s")].count("CREATE_COMPLETE") == 3
        assert re.search(r"req-\S+ .*\[stack: [-0-9a-f]{36}\] took over CREATE", cluster.log("engine"))
        assert not re.search("Traceback|hunter2", cluster.log())


@on_servers
def test_green_threads_run_steps_that_block(database_url, tmp_path, write, monkeypatch):
    write("plug-ins/meeting.py", PLUG_IN)
    write("plug-ins/meeting-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: meeting\nVersion: 1\n")
    write("plug-ins/meeting-1.dist-info/entry_points.txt", "[heat_like.resource_types]\nMeeting = meeting:Meeting\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "plug-ins"))
    resources = {f"r{number}": {"type": "Meeting"} for number in range(300)}
    resources["job"] = {"type": "Local::Command", "properties": {"command": "echo done"}}
    template = {"heat_template_version": "wallaby", "resources": resources}
    with Cluster(tmp_path, database_url, "allow_local_types = true") as cluster:
        _, worker = cluster.start("engine", "worker --executor eventlet")
        client = connect(cluster)
        client.create_stack("s", {"template": template})
        wait_for(lambda: status(client, "s") != "CREATE_IN_PROGRESS", 90)
        assert client.show_resource("s", "job")["attributes"]["stdout"] == "done"
        assert status(client, "s") == "CREATE_COMPLETE"
        worker.terminate()
        assert (worker.wait(), "Traceback" in cluster.log()) == (0, False)


@pytest.mark.databases("postgresql")
def test_operators_get_ids_metrics_and_notifications(database_url, tmp_path):
    import oslo_messaging

    class Listener:
        heard = []

        def info(self, context, publisher, event_type, payload, metadata):
            if payload["stack_name"] in ("s", "bad"):
                self.heard.append((event_type.removeprefix("orchestration."), payload))

        error = info

    topic, ports = f"test-{time.time_ns()}", [free_port() for _ in range(3)]
    notifications = f"[oslo_messaging_notifications]\ndriver = messagingv2\ntopics = {topic}"
    with Cluster(tmp_path, database_url, "executor_thread_pool_size = 1", notifications) as cluster:
        transport = oslo_messaging.get_notification_transport(open_config([str(cluster.config)]), BROKER_URL)
        listener = oslo_messaging.get_notification_listener(
            transport, [oslo_messaging.Target(topic=topic)], [Listener()]
        )
        listener.start()
        for ending in (transport.cleanup, listener.wait, listener.stop):
            cluster.callback(ending)
        commands = ("engine", "worker", "api --port 0")
        *_, api = cluster.start(*(f"{one} --metrics-port {port}" for one, port in zip(commands, ports, strict=True)))

        def outputs():
            stack = json.load(OPENER.open(f"{api.name}/stacks/s"))["stack"]
            return stack["stack_status"].endswith("COMPLETE") and [one["output_value"] for one in stack["outputs"]]

        created = OPENER.open(f"{api.name}/stacks", json.dumps({"stack_name": "s", "template": SCALING}).encode())
        request_id, stack_id = created.headers["X-Openstack-Request-Id"], json.load(created)["stack"]["id"]
        url, _ = wait_for(outputs)
        assert url.startswith(api.name.removesuffix("v1/demo"))
        OPENER.open(url, b"{}").close()
        wait_for(lambda: outputs()[1] == 2 and len(Listener.heard) == 4)
        failing = hot("resources: {r: {type: OS::Heat::TestResource, properties: {fail: true}}}")
        OPENER.open(f"{api.name}/stacks", json.dumps({"stack_name": "bad", "template": failing}).encode()).close()
        wait_for(lambda: len(Listener.heard) == 6)
        assert [(name, payload["state"], payload.get("capacity")) for name, payload in Listener.heard[:4]] == [
            ("stack.create.start", "CREATE_IN_PROGRESS", None),
            ("stack.create.end", "CREATE_COMPLETE", None),
            ("autoscaling.start", "CREATE_COMPLETE", 1),
            ("autoscaling.end", "CREATE_COMPLETE", 2),
        ]
        assert {name for name, _ in Listener.heard[4:]} == {"stack.create.start", "stack.create.error"}
        assert {"tenant_id": "demo", "stack_identity": stack_id}.items() <= Listener.heard[0][1].items()
        assert re.search(rf"{request_id} .*demo.*\[stack: {stack_id}\] CREATE_COMPLETE", cluster.log("engine"))
        assert re.search(r"req-.*\[stack: .*\] r: CREATE_FAILED", cluster.log("worker"))
        assert f"[{request_id}] POST /v1/demo/stacks: 201" in cluster.log("api")
        metrics = "".join(OPENER.open(f"http://127.0.0.1:{port}/metrics").read().decode() for port in ports)
        for line in (
            'heat_like_operations_total{action="CREATE",status="COMPLETE"} 1.0',
            'heat_like_processes{role="worker"} 1.0',
            'heat_like_step_seconds_count{action="CREATE",status="COMPLETE"} 2.0',
            'heat_like_http_request_seconds_count{method="POST",route="/v1/{project}/stacks",status="201"} 2.0',
        ):
            assert line in metrics
        assert url.rpartition(".")[2] not in metrics + cluster.log()


@pytest.mark.databases("mariadb")
def test_the_commands_call_the_engines_and_two_releases_run_side_by_side(
    database_url, tmp_path, cli, write, monkeypatch
):
    newer = "from heat_like.rpc import transport; transport.VERSION = '1.1'"
    write(
        "t.yaml", hot("resources: {r: {type: OS::Heat::TestResource}}\noutputs: {o: {value: {get_attr: [r, output]}}}")
    )
    with Cluster(tmp_path, database_url) as cluster:
        old, _ = cluster.start("engine", "worker")
        with monkeypatch.context() as patch:
            patch.setattr(
                "tests.support.COMMAND", [sys.executable, "-c", f"{newer}; from heat_like.cli.main import main; main()"]
            )
            cluster.start("engine")
        exchange = write(
            "c.conf",
            f"[DEFAULT]\ncontrol_exchange = {cluster.exchange}\n[oslo_messaging_rabbit]\namqp_auto_delete = true\n",
        )
        flags = ["--transport-url", BROKER_URL, "--config-file", exchange]
        assert cli(*flags, "stack", "create", "s", "-t", "t.yaml", "--wait").status == 0
        shown = cli("stack", "output", "show", "s", "o", "-f", "value", "-c", "output_value", *flags)
        assert (shown.out, "could not be found" in cli(*flags, "stack", "show", "gone").err) == ("test_string\n", True)

        def call_of_the_newer_release():
            context = {"project": "default", "reaches_all": False}
            return connect(cluster)._transport.call(ENGINE_TOPIC, "1.1", context, "count_stacks", {"query": {}})

        with pytest.raises(HeatLikeError, match=r"speaks RPC version 1\.0, and this call needs 1\.1"):
            call_of_the_newer_release()
        old.terminate()
        assert (old.wait(), call_of_the_newer_release()) == (0, {"result": 1})
    assert not (tmp_path / "state").exists()


def test_serve_also_listens_on_a_broker(tmp_path, cli):
    with Cluster(tmp_path, "") as cluster:
        (server,) = cluster.start("serve --port 0")
        client = connect(cluster)
        client.create_stack("s", {"template": hot("resources: {r: {type: OS::Heat::TestResource}}")})
        wait_for(lambda: status(client, "s") == "CREATE_COMPLETE")
        server.terminate()
        assert server.wait() == 0


def test_without_an_engine_a_command_says_so(tmp_path, cli):
    with Cluster(tmp_path, "", "rpc_response_timeout = 1") as cluster:
        result = cli("stack", "list", "--config-file", cluster.config)
    assert (result.status, "is `heat-like engine` running" in result.err) == (1, True)


def test_without_a_broker_a_command_says_so_and_an_engine_waits_until_it_is_told_to_stop(cli, write, closed_port):
    url = f"rabbit://guest:hunter2@127.0.0.1:{closed_port}/"
    result = cli("--transport-url", url, "stack", "list")
    assert (result.status, result.err.count("\n"), "hunter2" in result.err) == (1, 1, False)
    assert "cannot reach the broker" in result.err
    config = write("c.conf", f"[DEFAULT]\ntransport_url = {url}\n")
    with running("engine", "--config-file", config, stderr=subprocess.PIPE) as engine:
        next(line for line in engine.stderr if "onnection" in line)
        engine.terminate()
        assert (engine.wait(), "hunter2" in engine.stderr.read()) == (0, False)


def test_a_request_that_the_broker_drops_for_its_size_is_refused(tmp_path, monkeypatch):
    from oslo_messaging import MessageDeliveryFailure
    from oslo_messaging.rpc.client import _BaseCallContext

    def limited_call(self, context, method, **arguments):
        if len(str(arguments)) > 2**21:
            raise MessageDeliveryFailure("connection already closed")
        return call(self, context, method, **arguments)

    call = _BaseCallContext.call
    monkeypatch.setattr(_BaseCallContext, "call", limited_call)
    with Cluster(tmp_path, "") as cluster:
        cluster.start("engine")
        client = connect(cluster)
        with pytest.raises(HeatLikeError, match="refuses a request of 3 MiB: raise its max_message_size"):
            client.create_stack("s", {"template": hot(""), "files": {"f": "x" * 3 * 2**20}})
        assert client.create_stack("s", {"template": hot("")})["id"]


def test_a_broker_that_gives_no_queue_for_answers_hangs_no_command(tmp_path, cli, monkeypatch):
    has_ended = threading.Event()
    monkeypatch.setattr("oslo_messaging.rpc.client._BaseCallContext.call", lambda *call: has_ended.wait())
    monkeypatch.setattr("heat_like.rpc.broker._SILENCE_SECONDS", 0)
    with Cluster(tmp_path, "", "rpc_response_timeout = 2") as cluster:
        cluster.callback(has_ended.set)
        result = cli("stack", "list", "--config-file", cluster.config)
    assert (result.status, "gives no queue for answers" in result.err) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("engine", "a cluster needs [DEFAULT] transport_url"),
        ("api --port 0", "a cluster needs [DEFAULT] transport_url"),
        ("--transport-url nonsense://127.0.0.1 stack list", "transport_url cannot be used"),
        ("--transport-url rabbit://127.0.0.1:x stack list", "transport_url cannot be used"),
        ("--transport-url 127.0.0.1 stack list", "transport_url cannot be used"),
        ("--transport-url= stack list", "is empty"),
        ("--transport-url fake:// --state-dir here stack list", "does not go with"),
        ("--transport-url fake:// db sync", "takes no --transport-url"),
    ],
)
def test_misuse(cli, arguments, cause):
    result = cli(*arguments.split())
    assert (result.status != 0, cause in result.err) == (True, True), result.err
