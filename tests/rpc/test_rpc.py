import inspect

import pytest

from heat_like.engine.service import Service
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import Client
from heat_like.rpc.transport import ENGINE_TOPIC, method_names


def test_the_client_has_every_method_of_the_service():
    assert set(method_names(Client(None, ""))) == set(method_names(Service.__new__(Service))) - {"negotiate"}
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
