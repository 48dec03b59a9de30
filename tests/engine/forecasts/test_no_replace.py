import pytest

from heat_like.errors import HeatLikeError
from tests.engine.forecasts.test_plan import READS, group, label, source
from tests.support import tosca

pytestmark = pytest.mark.databases("sqlite")

CAREFUL = {"no_replace": True}
ROLLING = "update_policy: {rolling_update: {min_in_service: 1}}, type: OS::Heat::ResourceGroup"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("a: {THING}, b: {THING}", "a: {THING, properties: {image: y}}", "replace a, delete b"),
        ("c: {type: child.yaml, properties: {image: y}}", "c: {type: child.yaml}", "delete c/extra"),
        (group(22), group(0), f"{', '.join(f'delete g/{number}' for number in range(20))}, and 2 more"),
    ],
    ids=["at the top", "nested", "many"],
)
def test_what_is_certain_is_refused_at_once(engine, cloud, before, after, expected):
    engine.create(**source(before))
    with pytest.raises(HeatLikeError) as refusal:
        engine.update(options=CAREFUL, **source(after))
    assert refusal.value.message == f"--no-replace refuses this update, which would {expected}"
    assert engine.wait() == "CREATE_COMPLETE"


@pytest.mark.parametrize(
    ("reader", "expected"),
    [
        (f"b: {{THING, properties: {{image: {READS}}}}}", "replacing it: image cannot change in place (in resources.b"),
        (group(READS), "deleting it (in resources.g.resources.1"),
        (f"n: {{type: nodes.yaml, properties: {{say: {READS}}}}}", "deleting it (in resources.n.resources.node"),
    ],
    ids=["a replacement", "a member", "a node"],
)
def test_what_shows_only_later_is_refused_at_its_step(engine, cloud, reader, expected):
    nodes = tosca("""
        node_types: {Part: {properties: {say: {type: string}}}}
        topology_template:
          inputs: {say: {type: string}}
          node_templates: {node: {type: Part, properties: {say: {get_input: say}}}}
    """)
    files = {"files": {"nodes.yaml": nodes}}
    engine.create(**source(f"{label(2)}, {reader}") | files)
    ids = engine.ids()
    assert engine.update(options=CAREFUL, **source(f"{label(1)}, {reader}") | files) == "UPDATE_FAILED"
    assert f"--no-replace forbids {expected}" in engine.reason()
    assert engine.ids() == ids
    assert not [call for call in cloud.calls if call[0] == "delete"]
    assert engine.update(**source(f"{label(1)}, {reader}") | files) == "UPDATE_COMPLETE"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(label("x"), f"{label('y')}, b: {{THING}}", id="updates and creates"),
        pytest.param("a: {THING, deletion_policy: Retain}", "", id="what is retained"),
        pytest.param(
            *(
                f"a: {{THING, properties: {{label: x, uses: {n}}}}}, b: {{THING, properties: {{image: {READS}}}}}"
                for n in "12"
            ),
            id="an unknown value that turns out the same",
        ),
        pytest.param(
            *(f"g: {{{ROLLING}, properties: {{resource_def: {{THING, properties: {{label: {n}}}}}}}}}" for n in "xy"),
            id="its own spares",
        ),
    ],
)
def test_what_destroys_nothing_goes_through(engine, cloud, before, after):
    engine.create(**source(before))
    things = set(cloud.things)
    assert engine.update(options=CAREFUL, **source(after)) == "UPDATE_COMPLETE"
    assert things <= set(cloud.things)


def test_a_rollback_removes_only_what_the_update_has_made(engine, cloud):
    options = CAREFUL | {"disable_rollback": False}
    engine.create(**source("a: {THING}"))
    assert (
        engine.update(options=options, **source("a: {THING}, b: {THING, properties: {fail: true}}"))
        == "ROLLBACK_COMPLETE"
    )
    assert engine.update(options=options, **source("a: {THING, properties: {fail: true}}")) == "ROLLBACK_FAILED"
    assert "--no-replace forbids replacing it: it is UPDATE_FAILED" in engine.reason()
    assert list(cloud.things) == ["thing-1"]
