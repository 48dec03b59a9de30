"""A hidden value stays hidden in a simulation, under a property's former name too."""

import json

import pytest

from heat_like.engine.simulation.request import simulate
from heat_like.errors import HeatLikeError
from heat_like.resources.contract import ResourceType
from heat_like.resources.schema import Fault, Map, String
from heat_like.settings import Settings
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.references import follow
from tests.support import Thing, hot

HIDDEN = {"get_param": "secret"}


def refuse_reserved(kind, values, faults):
    """A type's own rules know each property by today's name."""
    checked = ResourceType.check_properties(kind, values, faults)
    for path in (("zone",), ("mirror", "zone")):
        if str(zone := follow(checked, list(path))).startswith("reserved"):
            faults.append(Fault(path, BadValue("the zone {} is reserved", zone)))
    return checked


@pytest.fixture(autouse=True)
def zones(cloud, monkeypatch):
    zone = String("", formerly=["zone_id"])
    monkeypatch.setattr(
        Thing, "properties", Thing.properties | {"zone": zone, "mirror": Map("", fields={"zone": zone})}
    )
    monkeypatch.setattr(Thing, "check_properties", refuse_reserved)


def simulated(properties, secret):
    template = hot(f"""
        parameters: {{secret: {{type: string, hidden: true}}}}
        resources:
          late: {{type: OS::Heat::Value, properties: {{value: {{get_param: secret}}}}}}
          it: {{type: Test::Thing, properties: {json.dumps(properties)}}}
        outputs: {{label: {{value: {{get_attr: [it, label]}}}}}}
    """)
    return simulate("demo", {"template": template, "parameters": {"secret": secret}}, {}, Settings(), print)


names = pytest.mark.parametrize(
    "given",
    [
        pytest.param(lambda value: {"zone": value}, id="today's name"),
        pytest.param(lambda value: {"zone_id": value}, id="a former name"),
        pytest.param(lambda value: {"mirror": {"zone_id": value}}, id="a former name in a map"),
    ],
)


@names
def test_what_derives_from_it_is_masked(given):
    assert simulated(given(HIDDEN), "hunter2")["outputs"] == {"label": "******"}
    assert simulated(given("open"), "hunter2")["outputs"] == {"label": "<simulated:it.label>"}


@names
def test_a_refusal_does_not_quote_it(given):
    with pytest.raises(HeatLikeError, match=r"the zone \*+ is reserved"):
        simulated(given(HIDDEN), "reserved-hunter2")


@names
def test_a_failed_step_does_not_quote_it(given):
    result = simulated(given({"get_attr": ["late", "value"]}), "reserved-hunter2")
    assert (result["stack_status"], "hunter2" in json.dumps(result)) == ("CREATE_FAILED", False)
    assert "the zone ****** is reserved" in result["stack_status_reason"]
