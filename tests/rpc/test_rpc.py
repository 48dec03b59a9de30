import inspect
import os
import uuid
from urllib.parse import urlsplit

import pytest

from heat_like.config import open_config
from heat_like.engine.service import Service
from heat_like.errors import HeatLikeError
from heat_like.rpc.broker import Broker
from heat_like.rpc.client import Client
from heat_like.rpc.transport import ENGINE_TOPIC, method_names
from tests.support import hot, is_listening, require, serving

BROKER_URL = os.environ.get("HEAT_LIKE_TEST_BROKER", "rabbit://guest:guest@127.0.0.1:5672/")


def test_the_client_has_every_method_of_the_service():
    assert set(method_names(Client(None, ""))) == set(method_names(Service.__new__(Service))) - {"wake"}
    for name in method_names(Client(None, "")):
        theirs, ours = (list(inspect.signature(getattr(side, name)).parameters) for side in (Service, Client))
        assert ours[1:] == theirs[2:], name


@pytest.mark.parametrize("version", ["1.1", "2.0", "0.9"])
def test_a_version_that_the_service_does_not_speak_is_refused(engine, version):
    with pytest.raises(HeatLikeError, match=r"speaks RPC version 1\.0"):
        engine.transport.call(ENGINE_TOPIC, version, {"project": "demo"}, "list_stacks", {"query": {}})


def test_a_bug_reaches_the_caller_without_its_text(engine, monkeypatch):
    monkeypatch.setattr(Service, "list_stacks", lambda *arguments, **named: {}["secret"])
    with pytest.raises(HeatLikeError) as raised:
        engine.client.list_stacks()
    assert (raised.value.kind, raised.value.message) == ("InternalError", "internal error in list_stacks: KeyError")


def test_the_commands_the_service_and_the_worker_meet_over_rabbitmq(cli, write, tmp_path):
    require(is_listening(urlsplit(BROKER_URL).port), "needs RabbitMQ on loopback")
    settings = f"[DEFAULT]\ntransport_url = {BROKER_URL}\ncontrol_exchange = test-{uuid.uuid4()}\n"
    config = write("c.conf", settings + "[oslo_messaging_rabbit]\namqp_auto_delete = true\n")
    write(
        "t.yaml", hot("resources: {r: {type: OS::Heat::TestResource}}\noutputs: {o: {value: {get_attr: [r, output]}}}")
    )
    with serving(tmp_path / "server", "--config-file", config) as (server, _):
        assert cli("--config-file", config, "stack", "create", "s", "-t", "t.yaml", "--wait").status == 0
        shown = cli("--config-file", config, "stack", "output", "show", "s", "o", "-f", "value", "-c", "output_value")
        assert shown.out == "test_string\n"
        assert "could not be found" in cli("--config-file", config, "stack", "show", "gone").err
        broker = Broker(open_config([config]), BROKER_URL)
        with pytest.raises(HeatLikeError) as raised:
            broker.call(ENGINE_TOPIC, "1.1", {"project": "default"}, "list_stacks", {"query": {}})
        broker.close()
        assert raised.value.kind == "UnsupportedVersion"
        server.terminate()
        assert server.wait(60) == 0
    assert not (tmp_path / "state").exists()
