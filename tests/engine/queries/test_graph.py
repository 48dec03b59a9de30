"""A stack's graph, while it runs and afterwards."""

import pytest
import sqlalchemy as sa

from tests.support import hot, wait_for

pytestmark = pytest.mark.databases("sqlite")

FILES = {"inner.yaml": hot("resources: {x: {type: OS::Heat::None}, y: {type: OS::Heat::None, depends_on: x}}")}
TEMPLATE = hot("""
    resources:
      a: {type: Test::Thing, properties: {slow: true}}
      b: {type: inner.yaml, depends_on: a}
""")


def states(graph):
    return {node["resource_name"]: (node["resource_status"], *node["needs"]) for node in graph["resources"]}


def test_it_follows_a_create(engine, cloud):
    cloud.gate.clear()
    engine.start(TEMPLATE, files=FILES)
    running = {"a": ("CREATE_IN_PROGRESS",), "b": ("INIT_COMPLETE", "a")}
    wait_for(lambda: states(engine.client.show_graph("stack")) == running)
    cloud.gate.set()
    engine.wait()
    closed, opened = (engine.client.show_graph("stack", depth)["resources"][1]["nested_stack"] for depth in (0, 1))
    assert closed == opened | {"resources": None}
    assert (closed["id"], closed["size"], closed["stack_status"]) == (engine.ids()["b"], 2, "CREATE_COMPLETE")
    assert states(opened) == {"x": ("CREATE_COMPLETE",), "y": ("CREATE_COMPLETE", "x")}
    assert engine.client.show_graph(closed["id"]) == opened


def test_a_stack_that_nobody_has_begun_shows_its_template(engine, cloud):
    engine.node._owner.stop(1)
    engine.start(TEMPLATE, files=FILES)
    assert engine.resources() == {}
    assert states(engine.client.show_graph("stack")) == {"a": ("INIT_COMPLETE",), "b": ("INIT_COMPLETE", "a")}


def test_an_update_shows_its_own_edges_at_once_and_what_it_has_yet_to_delete(engine, cloud):
    engine.create(hot("resources: {a: &a {type: OS::Heat::None}, b: *a, old: {type: OS::Heat::None, depends_on: b}}"))
    cloud.gate.clear()
    after = """
        resources:
          new: {type: Test::Thing, properties: {slow: true}}
          a: {type: OS::Heat::None, depends_on: new}
    """
    engine.client.update_stack("stack", {"template": hot(after)})
    needs = {name: needed for name, (_, *needed) in states(engine.client.show_graph("stack")).items()}
    assert needs == {"a": ["new"], "b": [], "new": [], "old": ["b"]}
    cloud.gate.set()


def test_the_statements_do_not_grow_with_the_stack(engine):
    engine.node._sweeper.stop(1)  # it reads on its own
    statements, counts = [], []
    sa.event.listen(engine.node.store.backend.readers, "before_cursor_execute", lambda *call: statements.append(call))
    for size in (1, 50):
        members = f"{{count: {size}, resource_def: {{type: inner.yaml}}}}"
        template = hot(f"resources: {{g: {{type: OS::Heat::ResourceGroup, properties: {members}}}}}")
        engine.create(template, f"s{size}", files=FILES)
        wait_for(lambda: not engine.node._owner._projects)
        statements.clear()
        assert len(engine.client.show_graph(engine.id, 9)["resources"][0]["nested_stack"]["resources"]) == size
        counts.append(len(statements))
    assert counts[1] <= counts[0] <= 6
